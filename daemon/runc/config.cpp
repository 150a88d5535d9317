// SPDX-License-Identifier: Apache-2.0
#include "daemon/runc/config.h"

#include <filesystem>

#include "daemon/base/loader_variables.h"
#include "sdk/abi/container.h"
#include "sdk/abi/grant.h"

namespace keywall::runc {
namespace {

using nlohmann::json;

constexpr const char *policy_key = "keywall.policy";
constexpr size_t long_id = 64;
constexpr size_t short_id = 12;

// The first of them that it has.
std::string annotation(const json &config, std::initializer_list<std::string> keys)
{
    const auto annotations = config.find("annotations");
    for (const std::string &key : keys) {
        if (annotations != config.end() && annotations->contains(key))
            return annotations->at(key);
    }
    return "";
}

// containerd's key comes before CRI-O's. podman 4.3 copies an image's annotations, so an image
// could pose as a sandbox there.
std::string from_kubernetes(const json &config, std::initializer_list<std::string> keys)
{
    return annotation(config, {"io.container.manager"}) == "libpod" ? "" : annotation(config, keys);
}

std::string name_in_pod(const json &config)
{
    return from_kubernetes(config,
                           {"io.kubernetes.cri.container-name", "io.kubernetes.container.name"});
}

// Takes every copy of the variable out, and returns the last value.
std::string take_variable(std::vector<std::string> &variables, const std::string &name)
{
    std::string value;
    std::erase_if(variables, [&](const std::string &entry) {
        const bool is_it = entry.starts_with(name + "=");
        value = is_it ? entry.substr(name.size() + 1) : value;
        return is_it;
    });
    return value;
}

} // namespace

// A pod's sandbox gets the pod's annotations too, and runs nothing of the pod's.
std::string policy_of(const json &config)
{
    if (from_kubernetes(config, {"io.kubernetes.cri.container-type",
                                 "io.kubernetes.cri-o.ContainerType"}) == "sandbox")
        return "";
    const std::string name = name_in_pod(config);
    return annotation(config, {policy_key + (name.empty() ? "" : "." + name), policy_key});
}

service::ContainerName name_of(const json &config, const std::string &id)
{
    std::string name = name_in_pod(config);
    if (name.empty())
        name = id.substr(0, id.size() == long_id ? short_id : id.size());
    return {id, name,
            from_kubernetes(config, {"io.kubernetes.cri.sandbox-name", "io.kubernetes.pod.name"}),
            from_kubernetes(
                config, {"io.kubernetes.cri.sandbox-namespace", "io.kubernetes.pod.namespace"})};
}

Result<> add_mounts(json &config, const Sources &sources)
{
    json &mounts = config["mounts"];
    for (const json &mount : mounts) {
        const std::string place = mount.at("destination");
        if ((std::filesystem::path("/") / place / "")
                .lexically_normal()
                .native()
                .starts_with(KW_CONTAINER_DIRECTORY "/"))
            return fail("it has a mount at {}, where Keywall puts its own; remove that", place);
    }
    const auto add = [&](const char *place, const std::string &source, const char *exec) {
        mounts.push_back({{"destination", place},
                          {"type", "bind"},
                          {"source", source},
                          {"options", {"bind", "ro", "nosuid", "nodev", exec}}});
    };
    add(KW_CONTAINER_DIRECTORY, sources.folder, "noexec");
    add(KW_CONTAINER_LIBRARIES, sources.libraries, "exec");
    add(KW_CONTAINER_ZYDIS, sources.zydis, "exec");
    return {};
}

void add_variables(json &process)
{
    json &list = process["env"];
    auto variables =
        list.is_null() ? std::vector<std::string>() : list.get<std::vector<std::string>>();
    const std::string auditors = take_variable(variables, "LD_AUDIT");
    const std::string tunables = take_variable(variables, KW_ENV_TUNABLES);
    variables.push_back("LD_AUDIT=" + auditors_with(KW_CONTAINER_MONITOR, auditors));
    variables.push_back(KW_ENV_TUNABLES "=" + tunables_with_room(tunables));
    list = variables;
}

} // namespace keywall::runc
