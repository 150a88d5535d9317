// SPDX-License-Identifier: Apache-2.0
#include "daemon/api/key_replies.h"

#include <algorithm>

#include "daemon/api/container_replies.h"
#include "daemon/api/words.h"
#include "daemon/base/glob.h"
#include "daemon/base/proc.h"
#include "daemon/base/text.h"
#include "daemon/policy/containers.h"

namespace keywall::api {
namespace {

using Processes = std::vector<const service::Process *>;

// The reader may have passed the key on, so it stays exposed until all of the service is younger.
bool may_still_hold(const KeyRead &read, const Processes &processes)
{
    const auto is_older = [&](pid_t pid) {
        const int64_t start = proc::start_nanos_of(pid);
        return start != 0 && start <= read.boot_nanos;
    };
    return is_older(read.pid) || std::ranges::any_of(processes, [&](const auto *process) {
               return is_older(process->record.pid);
           });
}

void add_reader(v1::Key &key, const KeyRead &read, const Processes &processes)
{
    v1::KeyReader &reader = *key.add_read_by();
    reader.set_pid(read.pid);
    reader.set_uid(read.uid);
    reader.set_program(read.program);
    reader.set_time(time_text(read.unix_nanos));
    reader.set_in_service(read.policy == read.listed_by);
    reader.set_exposes(reader.in_service() && may_still_hold(read, processes));
    key.set_exposed(key.exposed() || reader.exposes());
}

using Keys = std::map<std::string, v1::Key>;       // By path.
using Reads = std::multimap<std::string, KeyRead>; // By the policy that lists the key.

// "hook_name" is the policy's as the hooks know it.
Keys keys_of(const std::vector<std::string> &paths, const std::string &hook_name,
             const Reads &reads, const Processes &processes)
{
    Keys keys;
    for (const std::string &path : paths)
        keys[path];
    for (const service::Process *process : processes) {
        for (const std::string &path : process->keys)
            keys[path].add_loaded_by(process->record.pid);
    }
    for (auto [read, end] = reads.equal_range(hook_name); read != end; ++read)
        add_reader(keys[read->second.key], read->second, processes);
    return keys;
}

void add(v1::StatusReply &reply, Keys keys, const std::string &policy,
         const service::Container *container)
{
    for (auto &[path, key] : keys) {
        key.set_policy(printable(policy));
        key.set_path(path);
        if (container != nullptr)
            fill_container(*key.mutable_container(), container->name);
        *reply.add_keys() = std::move(key);
    }
}

std::vector<std::string> files_on_host(const policy::GrantDomain &domain)
{
    std::vector<std::string> paths;
    for (const std::string &pattern : domain.tls_keys)
        std::ranges::copy(matching_files(pattern).value_or(std::vector<std::string>()),
                          std::back_inserter(paths));
    return paths;
}

std::vector<std::string> files_in(const service::Container &container,
                                  const policy::GrantDomain &domain)
{
    std::vector<std::string> paths;
    for (const HookKey &key : container.keys) {
        if (key.name != domain.passphrase)
            paths.push_back(key.name);
    }
    return paths;
}

} // namespace

void add_keys(v1::StatusReply &reply, service::State &state, service::Viewer viewer,
              const std::string &name, const std::vector<service::Process> &processes)
{
    std::map<std::string, Processes> by_policy;
    for (const service::Process &process : processes) {
        if (process.grant)
            by_policy[process.container ? process.container->hook_name() : process.grant->policy]
                .push_back(&process);
    }
    Reads reads;
    for (const KeyRead &read : state.source().key_reads()) {
        if (viewer.sees(read.uid))
            reads.emplace(read.listed_by, read);
    }
    const auto add_those_of = [&](const service::InstalledPolicy &one,
                                  const service::Container *container) {
        const policy::GrantDomain *domain = policy::tls_domain_of(one.grant);
        if (domain == nullptr || (!name.empty() && name != printable(one.policy.name)))
            return;
        const std::string hook_name = container ? container->hook_name() : one.policy.name;
        std::vector<std::string> paths;
        if (viewer.is_admin) // Only root may learn the names in a closed directory.
            paths = container ? files_in(*container, *domain) : files_on_host(*domain);
        add(reply, keys_of(paths, hook_name, reads, by_policy[hook_name]), one.policy.name,
            container);
    };
    const auto policies = state.policies();
    for (const service::InstalledPolicy &one : *policies) {
        if (!policy::is_for_containers(one.policy))
            add_those_of(one, nullptr);
    }
    const auto containers = state.containers();
    for (const service::ContainerPointer &container : *containers)
        add_those_of(container->compiled, container.get());
}

} // namespace keywall::api
