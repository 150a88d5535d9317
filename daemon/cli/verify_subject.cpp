// SPDX-License-Identifier: Apache-2.0
#include "daemon/cli/verify_subject.h"

#include <unistd.h>

#include <algorithm>

#include "daemon/base/cgroups.h"
#include "daemon/base/proc.h"
#include "daemon/base/text.h"
#include "daemon/policy/markers.h"
#include "daemon/policy/policy_files.h"
#include "daemon/rollout/members.h"
#include "daemon/service/container.h"

namespace keywall::cli {
namespace {

Result<std::vector<verify::Secret>> keys_of(const policy::LoadedPolicy &loaded, const Root &root)
{
    const policy::GrantDomain *domain = policy::tls_domain_of(loaded.grant);
    if (domain == nullptr)
        return fail("{} has no tls-keys, so there is nothing to look for", loaded.policy.file);
    return verify::read_private_keys(*domain, root);
}

Result<> add(Subject &subject, const service::Container &container, const Root &root)
{
    auto secrets = keys_of(container.compiled, root);
    if (!secrets)
        return fail(secrets.error(), "container {}", container.name.text());
    for (verify::Secret &secret : *secrets) {
        secret.name += " in " + container.name.text();
        if (std::ranges::count(subject.secrets, secret.needles, &verify::Secret::needles) == 0)
            subject.secrets.push_back(std::move(secret));
    }
    subject.file = container.compiled.policy.file;
    for (const pid_t pid : cgroups::processes_in(container.cgroup))
        subject.processes[pid] =
            std::ranges::count(container.compiled.grant.programs, proc::program_of(pid)) != 0;
    return {};
}

// It has no file if no container runs under the policy.
Result<Subject> in_containers(const std::string &name)
{
    Subject subject{name, "", {}, {}};
    for (const std::string &folder : service::container_folders()) {
        const auto container = service::read_record(folder);
        if (!container || container->policy != name)
            continue;
        const auto root = container->root();
        if (!root && root.error().code != ESRCH)
            return fail(root.error(), "container {}", container->name.text());
        if (const auto added = root ? add(subject, *container, *root) : Result<>(); !added)
            return fail(added.error());
    }
    return subject;
}

} // namespace

Result<Subject> find_subject(const std::string &name)
{
    const bool is_file = name.find('/') != std::string::npos || name.ends_with(".yaml");
    if (auto subject = in_containers(is_file ? policy::name_of_policy(name) : name);
        !subject || (!subject->file.empty() && (!is_file || subject->file == name)))
        return subject;
    const std::string file =
        is_file ? name : fmt::format("{}/{}.yaml", policy::default_directory, name);
    const std::string ready = fmt::format("{}/{}.yaml", policy::ready_directory(), name);
    if (!is_file && ::access(file.c_str(), F_OK) != 0 && ::access(ready.c_str(), F_OK) == 0)
        return fail("policy {} is not installed; to search for the ready one's keys, run: keywall "
                    "verify {}",
                    quote(name), ready);
    const auto set = policy::load_files({file}, {});
    if (!set.errors.empty())
        return fail("{}", set.errors.front().text());
    const policy::LoadedPolicy &loaded = set.policies.front();
    if (loaded.policy.containers)
        return fail("found no container that runs under {}; run this as root", loaded.policy.file);
    return keys_of(loaded, {}).map([&](std::vector<verify::Secret> secrets) {
        return Subject{loaded.policy.name, loaded.policy.file, std::move(secrets),
                       rollout::processes_of(loaded)};
    });
}

} // namespace keywall::cli
