// SPDX-License-Identifier: Apache-2.0
#include "daemon/rollout/members.h"

#include <unistd.h>

#include <algorithm>

#include "daemon/base/proc.h"
#include "daemon/rollout/switches.h"

namespace keywall::rollout {

std::map<pid_t, bool> processes_of(const policy::LoadedPolicy &loaded)
{
    // With "programs" alone, the units are those that "enable" has given a drop-in.
    std::set<std::string> units;
    for (const auto &[unit, text] : read_switches(loaded.policy.name).value_or(Switches()).drop_ins)
        units.insert(unit);
    for (const policy::Match &match : loaded.matches) {
        if (!match.unit.empty())
            units.insert(match.unit);
    }

    std::map<pid_t, bool> found;
    std::multimap<pid_t, pid_t> children;
    for (const pid_t pid : proc::all()) {
        const std::string program = proc::program_of(pid);
        const std::string unit = systemd::unit_of(pid);
        const auto is_here = [&](const auto &named) { return systemd::unit_matches(named, unit); };
        const bool matches = std::ranges::any_of(loaded.matches, [&](const policy::Match &match) {
            return match.program == program && is_here(match.unit) &&
                   !systemd::is_in_container(pid);
        });
        if (matches || std::ranges::any_of(units, is_here))
            found.emplace(pid, matches);
        children.emplace(proc::parent_of(pid), pid);
    }
    std::vector<pid_t> parents;
    for (const auto &[pid, matches] : found)
        parents.push_back(pid);
    for (size_t next = 0; next < parents.size(); next++) {
        for (auto [child, end] = children.equal_range(parents[next]); child != end; ++child) {
            if (found.emplace(child->second, false).second)
                parents.push_back(child->second);
        }
    }
    found.erase(::getpid());
    return found;
}

} // namespace keywall::rollout
