// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/container_keeper.h"

#include <malloc.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>

#include "daemon/base/text.h"
#include "daemon/policy/containers.h"
#include "daemon/service/container_keys.h"
#include "daemon/systemd/journal.h"

namespace keywall::service {
namespace {

// A folder has no record while keywall-runc is still creating its container.
constexpr time_t folder_grace_seconds = 600;

// Returns the line.
std::string log_about(const Container &container, int priority, const std::string &text)
{
    const ContainerName &name = container.name;
    const std::string line = fmt::format("container {}: {}", name.text(), text);
    systemd::log({priority,
                  "container",
                  line,
                  {{"KEYWALL_POLICY", container.policy},
                   {"KEYWALL_CONTAINER", name.name},
                   {"KEYWALL_POD", name.pod},
                   {"KEYWALL_NAMESPACE", name.name_space}}});
    return printable(line);
}

bool is_nested(const std::string &first, const std::string &second)
{
    return (first + "/").starts_with(second + "/") || (second + "/").starts_with(first + "/");
}

void remove_orphans(const Containers &containers)
{
    for (const std::string &folder : container_folders()) {
        struct stat status {};
        if (std::ranges::none_of(containers, [&](auto &one) { return one->folder == folder; }) &&
            ::stat(fmt::format("{}/{}", containers_directory, folder).c_str(), &status) == 0 &&
            std::time(nullptr) - status.st_mtime > folder_grace_seconds)
            remove_container_files(folder);
    }
}

} // namespace

// On failure, the container is as it was.
Result<> ContainerKeeper::compile(Container &container, const Root &root)
{
    const auto policies = state_.policies();
    const InstalledPolicy *stated = find_policy(*policies, container.policy);
    if (stated == nullptr)
        return fail("no policy named {} is in force; see: keywall status", quote(container.policy));
    if (!policy::is_for_containers(stated->policy) || stated->grant.id == 0)
        return fail("policy {} is for the host; add \"containers: true\" to its \"match\"",
                    quote(container.policy));
    policy::PolicySet set =
        policy::load_in_container(*stated, root, reserved_pkeys(*policies), profiles_);
    if (!set.errors.empty())
        return fail("{}", set.errors.front().text());

    Container next = container;
    next.compiled = to_installed(std::move(set.policies.front()));
    if (stated->has_audit_marker)
        switch_to_audit(next.compiled);
    // Events and processes carry only a grant's id, so no two containers may have the same.
    policy::Grant &grant = next.compiled.grant;
    policy::bind_to(grant, container.hook_name());
    next.grants[grant.id] = grant;
    find_keys(next, root);
    if (!next.keys_error.empty())
        return fail("{}", next.keys_error);
    return RuntimeDir(next.directory()).publish_grant(grant).map([&] {
        container = std::move(next);
    });
}

// The records first: a daemon that dies in between leaves the next one knowing more, never less.
Result<> ContainerKeeper::put_in_force(Containers containers)
{
    const auto before = state_.containers();
    const auto write_new = [](const Containers &wanted, const Containers &present) {
        const std::set known(present.begin(), present.end());
        Result<> written;
        for (const ContainerPointer &one : wanted)
            written = written && !known.contains(one) ? write_record(*one) : written;
        return written;
    };
    auto done = write_new(containers, *before).and_then([&] { return hooks_->apply(containers); });
    if (done) {
        state_.set_containers(std::move(containers));
        return done;
    }
    (void)write_new(*before, containers);
    (void)hooks_->apply(*before);
    return done;
}

void ContainerKeeper::put_in_force_or_log(Containers containers)
{
    if (const auto done = put_in_force(std::move(containers)); !done)
        systemd::log(
            {LOG_ERR, "error", "the containers stay as they were: " + done.error().message});
}

void ContainerKeeper::start(HookSource &hooks)
{
    hooks_ = &hooks;
    Containers containers;
    for (const std::string &folder : container_folders()) {
        auto container = read_record(folder);
        if (!container && container.error().code != ENOENT)
            systemd::log({LOG_ERR, "error",
                          fmt::format("can't use {}/{}{}: {}; restart that container, since its "
                                      "new processes are unprotected",
                                      containers_directory, folder, record_ending,
                                      container.error().message)});
        if (container)
            containers.push_back(std::make_shared<Container>(std::move(*container)));
    }
    state_.set_containers(std::move(containers));
    follow_policies();
}

Result<> ContainerKeeper::admit(const Newcomer &newcomer)
{
    if (hooks_ == nullptr)
        return fail("keywalld runs without its hooks, which containers need");
    forget_those_gone();
    Containers containers = *state_.containers();
    auto container = meet(newcomer);
    if (!container)
        return fail(container.error());
    for (const ContainerPointer &other : containers) {
        if (is_nested(other->cgroup, newcomer.cgroup))
            return fail("its cgroup is part of container {}'s", other->name.text());
    }
    return container->root()
        .and_then([&](const Root &root) { return compile(*container, root); })
        .and_then([&] {
            containers.push_back(std::make_shared<Container>(*container));
            return put_in_force(std::move(containers));
        })
        .map([&] { log_about(*container, LOG_INFO, "under policy " + quote(container->policy)); });
}

std::vector<std::string> ContainerKeeper::follow_policies()
{
    std::vector<std::string> lines;
    if (hooks_ == nullptr)
        return lines;
    profiles_.clear();
    Containers containers = *state_.containers();
    for (ContainerPointer &one : containers) {
        const auto root = one->root();
        if (!root && root.error().code == ESRCH)
            continue;
        Container container = *one;
        const auto compiled = root ? compile(container, *root) : fail(root.error());
        container.policy_error = compiled ? "" : compiled.error().message;
        if (!compiled)
            lines.push_back(log_about(container, LOG_WARNING,
                                      "keeps its old policy: " + container.policy_error));
        one = std::make_shared<Container>(std::move(container));
    }
    put_in_force_or_log(std::move(containers));
    return lines;
}

void ContainerKeeper::forget_those_gone()
{
    Containers staying;
    Containers gone;
    const auto containers = state_.containers();
    for (const ContainerPointer &one : *containers)
        (one->exists() ? staying : gone).push_back(one);
    if (gone.empty())
        return;
    state_.catch_up(); // Their last events still get their names.
    put_in_force_or_log(std::move(staying));
    for (const ContainerPointer &one : gone)
        remove_container_files(one->folder);
    ::malloc_trim(0); // glibc would keep the pages that compiling their policies took.
}

void ContainerKeeper::look()
{
    if (hooks_ == nullptr)
        return;
    forget_those_gone();
    Containers containers = *state_.containers();
    remove_orphans(containers);
    for (ContainerPointer &one : containers) {
        if (policy::tls_domain_of(one->compiled.grant) == nullptr)
            continue;
        Container container = *one;
        if (const auto root = one->root())
            find_keys(container, *root);
        else if (root.error().code != ESRCH)
            container.keys_error = root.error().message;
        if (!container.keys_error.empty() && container.keys_error != one->keys_error)
            log_about(container, LOG_ERR, "a key may stay open: " + container.keys_error);
        if (container.keys != one->keys || container.keys_error != one->keys_error)
            one = std::make_shared<Container>(std::move(container));
    }
    if (containers != *state_.containers())
        put_in_force_or_log(std::move(containers));
}

} // namespace keywall::service
