// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/moved_paths.h"

#include <algorithm>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/policy/policy_files.h"
#include "daemon/service/claims.h"

namespace keywall::service {
namespace {

using policy::Match;
using policy::ResolvedPath;

// A path that leads nowhere hasn't moved: nothing can be run or loaded by it.
std::string target_now(const ResolvedPath &path)
{
    return real_path(path.name).value_or(path.target);
}

bool needs_following(const InstalledPolicy &one)
{
    return !one.follow_error.empty() || std::ranges::any_of(one.paths, [](const auto &path) {
        return target_now(path) != path.target;
    });
}

// Outside its units, a match stops every start that lacks the monitor. So a user who owns a link
// must not be able to aim the policy at /bin/sh.
Result<> check_new_program(const InstalledPolicy &old, const ResolvedPath &path)
{
    const bool is_harmless = std::ranges::any_of(old.matches, [&](const Match &match) {
        return !match.unit.empty() || match.program == path.target;
    });
    if (!path.is_program || is_harmless)
        return {};
    return policy::check_way_to(path.name, path.target).or_else([](const Error &error) -> Result<> {
        return fail(error, "only \"keywall reload\" accepts that, since others can move the path");
    });
}

Result<InstalledPolicy> recompile(const InstalledPolicy &old, const RuntimeDir &runtime,
                                  policy::KeySet reserved)
{
    policy::PolicySet set =
        policy::load_again(old, {runtime.report_socket(), policy::cpu_has_pku(), ""}, reserved);
    if (!set.errors.empty())
        return fail("{}", set.errors.front().text());
    InstalledPolicy one = to_installed(std::move(set.policies.front()));
    for (const ResolvedPath &path : one.paths) {
        if (const auto checked = check_new_program(old, path); !checked)
            return fail(checked.error());
    }
    if (old.has_audit_marker)
        switch_to_audit(one);
    return one;
}

InstalledPolicy with_new_programs(const InstalledPolicy &old)
{
    InstalledPolicy one = old;
    for (const ResolvedPath &path : old.paths) {
        const ResolvedPath now{path.name, target_now(path), path.is_program};
        if (!check_new_program(old, now))
            continue;
        for (const Match &match : old.matches) {
            const Match added{now.target, match.unit, match.position};
            if (match.program == path.target && std::ranges::count(one.matches, added) == 0)
                one.matches.push_back(added);
        }
    }
    return one;
}

} // namespace

Standing with_moved_paths(Standing standing, const Policies &policies)
{
    for (const InstalledPolicy &one : policies) {
        for (const ResolvedPath &path : one.paths) {
            const std::string now = target_now(path);
            if (now == path.target)
                continue;
            standing.errors.push_back(
                printable(fmt::format("{} now leads to {}, and policy {} is still for {}{}{}",
                                      path.name, now, quote(one.policy.name), path.target,
                                      one.follow_error.empty() ? "" : ": ", one.follow_error)));
            if (standing.origin == Standing::Origin::files)
                standing.origin = Standing::Origin::partial;
        }
    }
    return standing;
}

std::optional<Policies>
follow_moved_paths(const Policies &policies, const RuntimeDir &runtime,
                   const std::function<Result<>(const InstalledPolicy &)> &check)
{
    std::map<size_t, Result<InstalledPolicy>> moved;
    for (size_t i = 0; i < policies.size(); i++) {
        if (needs_following(policies[i]))
            moved.emplace(i, recompile(policies[i], runtime, reserved_pkeys(policies)));
    }
    if (moved.empty())
        return std::nullopt;

    // Without the policies that move, so that two can swap their programs.
    Claims claims;
    for (size_t i = 0; i < policies.size(); i++) {
        if (!moved.contains(i))
            claims.add(policies[i]);
    }
    const auto admit = [&](const InstalledPolicy &one) -> Result<InstalledPolicy> {
        if (claims.clash_with(one))
            return fail("another policy matches that program");
        return check(one).map([&] { return one; });
    };

    Policies followed = policies;
    bool has_changed = false;
    for (const auto &[index, recompiled] : moved) {
        const InstalledPolicy &old = policies[index];
        const auto admitted = recompiled.and_then(admit);
        InstalledPolicy &one = followed[index];
        one = admitted ? *admitted : admit(with_new_programs(old)).value_or(old);
        one.follow_error = admitted ? "" : admitted.error().message;
        claims.add(one);
        has_changed = has_changed || admitted || one.follow_error != old.follow_error ||
                      one.matches != old.matches;
    }
    return has_changed ? std::optional(std::move(followed)) : std::nullopt;
}

} // namespace keywall::service
