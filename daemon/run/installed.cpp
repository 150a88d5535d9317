// SPDX-License-Identifier: Apache-2.0
#include "daemon/run/installed.h"

#include <set>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/service/runtime_dir.h"

namespace keywall::run {
namespace {

// The names on the way to this process's cgroup.
std::set<std::string> own_cgroups()
{
    std::set<std::string> names;
    const std::string text = read_file("/proc/self/cgroup", 1 << 20).value_or("");
    for (const std::string_view line : split(text, "\n")) {
        if (!line.starts_with("0::"))
            continue;
        for (const std::string_view name : split(line, "/"))
            names.emplace(name);
    }
    return names;
}

} // namespace

Result<int> run_installed(const Command &command)
{
    const auto directory = service::RuntimeDir::from_environment();
    const auto matches = directory.read_matches();
    if (!matches && matches.error().code == ENOENT)
        return fail("no policies are installed in {}; start keywalld, or pass --policy FILE",
                    directory.path());
    if (!matches)
        return fail(matches.error());

    const std::set<std::string> cgroups = own_cgroups();
    std::string near_miss;
    for (const service::PublishedMatch &match : *matches) {
        if (match.program != command.program.path)
            continue;
        if (match.unit.empty() || cgroups.contains(match.unit))
            return execute(command, match.grant_file, directory.path());
        near_miss =
            fmt::format(" here (policy {} matches it only in {})", quote(match.policy), match.unit);
    }
    return fail("no installed policy matches {}{}; install one, or pass --policy FILE",
                command.program.path, near_miss);
}

} // namespace keywall::run
