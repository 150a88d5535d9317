// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/unprotected.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <unordered_map>

#include "daemon/base/files.h"
#include "daemon/service/process.h"
#include "daemon/systemd/unit.h"

namespace keywall::service {
namespace {

// As in the hooks, a file that was replaced keeps its path.
std::string program_of(pid_t pid)
{
    constexpr std::string_view mark = " (deleted)";
    std::error_code ignored;
    std::string path = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), ignored);
    if (path.ends_with(mark))
        path.resize(path.size() - mark.size());
    return path;
}

std::string read_of(pid_t pid, const char *name)
{
    return read_file(fmt::format("/proc/{}/{}", pid, name), 16 << 20).value_or("");
}

} // namespace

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
    for (const std::string &entry : list_directory("/proc").value_or(std::vector<std::string>())) {
        pid_t pid = 0;
        std::from_chars(entry.data(), entry.data() + entry.size(), pid);
        const auto program = pid != 0 ? names.find(program_of(pid)) : names.end();
        if (program == names.end())
            continue;
        const auto &by_unit = program->second;
        const auto name = by_unit.find(
            by_unit.contains("") ? "" : systemd::unit_in_cgroups(read_of(pid, "cgroup")));
        if (name != by_unit.end())
            found.push_back({pid, program->first, name->second});
    }
    std::sort(found.begin(), found.end(),
              [](const auto &a, const auto &b) { return a.pid < b.pid; });
    return found;
}

bool observe(MatchingProcess &process, Viewer viewer)
{
    Process seen{{process.pid, 0, nullptr}, nullptr, 0, "", {}};
    if (!observe(seen, viewer))
        return false;
    process.uid = seen.uid;
    // In a process that has no grant, the monitor unloads itself.
    process.has_monitor =
        read_of(process.pid, "maps").find("/keywall-monitor.so") != std::string::npos;
    return program_of(process.pid) == process.program;
}

} // namespace keywall::service
