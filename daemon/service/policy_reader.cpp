// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/policy_reader.h"

#include <algorithm>
#include <map>

#include "daemon/policy/kernel.h"
#include "daemon/policy/markers.h"
#include "daemon/service/claims.h"

namespace keywall::service {

namespace {

bool is_compiled_alike(const InstalledPolicy &first, const InstalledPolicy &second)
{
    const auto is_same = [](const policy::Match &a, const policy::Match &b) {
        return a.program == b.program && a.unit == b.unit;
    };
    return first.grant.id != 0 && first.grant.id == second.grant.id && !first.policy.kernel &&
           !second.policy.kernel && std::ranges::equal(first.matches, second.matches, is_same);
}

} // namespace

Reading read_policies(const std::string &directory, const RuntimeDir &runtime, Serves serves)
{
    policy::PolicySet set =
        policy::load_directory(directory, {runtime.report_socket(), policy::cpu_has_pku(), ""});
    Reading reading{{}, std::move(set.errors), std::move(set.notes)};
    const std::string audits = policy::marker_directory(directory, policy::Marker::audit);
    const auto markers = policy::marked_policies(directory, policy::Marker::audit);
    if (!markers)
        reading.errors.push_back({audits, {}, markers.error().message});

    std::set<std::string> faulty;
    for (const policy::Diagnostic &error : reading.errors)
        faulty.insert(error.file);
    reading.sound.reserve(set.policies.size());
    for (policy::LoadedPolicy &loaded : set.policies) {
        const policy::Policy &stated = loaded.policy;
        if (serves == Serves::containers && !stated.containers &&
            (stated.governs_processes || stated.kernel)) {
            reading.errors.push_back({stated.file,
                                      {},
                                      "this daemon serves only containers; add "
                                      "\"containers: true\" to \"match\""});
            continue;
        }
        // An error in a profile has that file's name, and leaves the policy without its grant.
        if (faulty.contains(stated.file) || (stated.governs_processes && loaded.grant.id == 0) ||
            (!stated.governs_processes && !stated.kernel))
            continue;
        if (stated.kernel && !runtime.is_default()) {
            reading.errors.push_back({stated.file, stated.kernel->position,
                                      "kernel: only the system daemon applies this section; drop "
                                      "--runtime-dir, or remove the section"});
            continue;
        }
        InstalledPolicy &one = reading.sound.emplace_back(to_installed(std::move(loaded)));
        if (markers && markers->contains(one.policy.name))
            switch_to_audit(one);
    }
    return reading;
}

Policies fall_back(Policies last_good, Policies sound, const std::set<std::string> &disabled)
{
    std::erase_if(last_good, [&](const auto &one) { return disabled.contains(one.policy.name); });
    Claims claims;
    std::map<uint64_t, const InstalledPolicy *> by_grant;
    for (const InstalledPolicy &one : sound)
        by_grant[one.grant.id] = &one;
    for (InstalledPolicy &one : last_good) {
        claims.add(one);
        // The store has no text and no paths. A file that still compiles to the same gives them.
        const auto same = by_grant.find(one.grant.id);
        if (same != by_grant.end() && is_compiled_alike(one, *same->second))
            one = *same->second;
    }
    for (InstalledPolicy &one : sound) {
        if (!claims.clash_with(one))
            last_good.push_back(std::move(one));
    }
    return last_good;
}

} // namespace keywall::service
