// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/unprotected.h"

#include <algorithm>
#include <unordered_map>

#include "daemon/base/cgroups.h"
#include "daemon/base/proc.h"
#include "daemon/service/monitor_file.h"
#include "daemon/service/process.h"
#include "daemon/systemd/unit.h"

namespace keywall::service {

std::vector<MatchingProcess> find_matching(const Policies &policies)
{
    std::unordered_map<std::string, std::map<std::string, std::string>> names; // By program, unit.
    for (const InstalledPolicy &one : policies) {
        for (const policy::Match &match : one.matches) {
            if (one.grant.id != 0)
                names[match.program][match.unit] = one.policy.name;
        }
    }
    std::vector<MatchingProcess> found;
    for (const pid_t pid : proc::all()) {
        const auto program = names.find(proc::program_of(pid));
        if (program == names.end() || systemd::is_in_container(pid))
            continue;
        const auto &by_unit = program->second;
        const std::string unit = by_unit.contains("") ? "" : systemd::unit_of(pid);
        const auto name = by_unit.find(by_unit.contains(unit) ? unit : systemd::template_of(unit));
        if (name != by_unit.end())
            found.push_back({pid, program->first, name->second});
    }
    return found;
}

std::vector<MatchingProcess> find_matching(const Containers &containers)
{
    std::vector<MatchingProcess> found;
    for (const ContainerPointer &container : containers) {
        for (const pid_t pid : cgroups::processes_in(container->cgroup)) {
            const std::string program = proc::program_of(pid);
            if (std::ranges::count(container->compiled.grant.programs, program) != 0)
                found.push_back({pid, program, container->policy});
        }
    }
    return found;
}

bool observe(MatchingProcess &process, Viewer viewer)
{
    Process seen{{process.pid, 0, nullptr}, nullptr, 0, "", {}};
    if (!observe(seen, viewer))
        return false;
    process.uid = seen.uid;
    process.has_monitor = has_monitor(proc::read(process.pid, "maps"));
    return proc::program_of(process.pid) == process.program;
}

} // namespace keywall::service
