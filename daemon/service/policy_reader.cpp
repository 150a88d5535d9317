// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/policy_reader.h"

#include <algorithm>

#include "daemon/policy/kernel.h"
#include "daemon/policy/markers.h"

namespace keywall::service {
namespace {

void switch_to_audit(InstalledPolicy &one)
{
    one.has_audit_marker = true;
    one.policy.flags |= KW_GRANT_AUDIT;
    if (one.grant.id == 0)
        return;
    one.grant.flags |= KW_GRANT_AUDIT;
    policy::set_report_socket(one.grant, one.grant.report_socket); // For the new id.
}

// What a set of policies has taken, which no other may take too.
class Claims {
public:
    void add(const InstalledPolicy &one)
    {
        names_.insert(one.policy.name);
        has_kernel_ = has_kernel_ || one.policy.kernel;
        for (const policy::Match &match : one.matches)
            units_[match.program].insert(match.unit);
    }

    [[nodiscard]] bool clash_with(const InstalledPolicy &one) const
    {
        const auto overlaps = [&](const policy::Match &match) {
            const auto units = units_.find(match.program);
            return units != units_.end() && (match.unit.empty() || units->second.contains("") ||
                                             units->second.contains(match.unit));
        };
        return names_.contains(one.policy.name) || (has_kernel_ && one.policy.kernel) ||
               std::any_of(one.matches.begin(), one.matches.end(), overlaps);
    }

private:
    std::set<std::string> names_;
    std::map<std::string, std::set<std::string>> units_; // By program.
    bool has_kernel_ = false;
};

} // namespace

Reading read_policies(const std::string &directory, const RuntimeDir &runtime)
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
    for (const InstalledPolicy &one : last_good)
        claims.add(one);
    for (InstalledPolicy &one : sound) {
        if (!claims.clash_with(one))
            last_good.push_back(std::move(one));
    }
    return last_good;
}

} // namespace keywall::service
