// SPDX-License-Identifier: Apache-2.0
#include "daemon/run/installed.h"

#include <unistd.h>

#include "daemon/base/architecture.h"
#include "daemon/base/text.h"
#include "daemon/service/off_switch.h"
#include "daemon/service/runtime_dir.h"
#include "daemon/systemd/unit.h"

namespace keywall::run {

namespace {

// Null if there is none. "near_miss" then describes a match in another unit, if any.
const service::PublishedMatch *best_match(const std::vector<service::PublishedMatch> &matches,
                                          const std::string &program, std::string &near_miss)
{
    const std::string unit = systemd::unit_of(::getpid());
    const service::PublishedMatch *best = nullptr;
    for (const service::PublishedMatch &match : matches) {
        if (match.program != program)
            continue;
        if (systemd::unit_matches(match.unit, unit) && (best == nullptr || match.unit == unit))
            best = &match;
        near_miss =
            fmt::format(" here (policy {} matches it only in {})", quote(match.policy), match.unit);
    }
    return best;
}

} // namespace

Result<int> run_installed(const Command &command)
{
    if (service::is_switched_off()) {
        log_line(fmt::format("warning: {}", service::switched_off_notice));
        return execute_unprotected(command);
    }
    const auto directory = service::RuntimeDir::from_environment();
    const auto matches = directory.read_matches();
    if (!matches && matches.error().code == ENOENT)
        return fail("no policies are installed in {}; start keywalld, or pass --policy FILE",
                    directory.path());
    if (!matches)
        return fail(matches.error());

    std::string near_miss;
    if (const auto *best = best_match(*matches, command.program.path, near_miss))
        return execute(command, best->grant_file, directory.path());
    return fail("no installed policy matches {}{}; install or enable one, or pass --policy FILE",
                command.program.path, near_miss);
}

Result<> require_unmatched(const policy::Program &program)
{
    const auto matches = service::RuntimeDir(service::default_runtime_dir).read_matches();
    std::string near_miss;
    const auto *best = is_x86 && matches ? best_match(*matches, program.path, near_miss) : nullptr;
    if (best == nullptr)
        return {};
    return fail("the installed policy {} matches {}, and would apply instead; use a copy of the "
                "program, or run: keywall disable {}",
                quote(best->policy), program.path, best->policy);
}

} // namespace keywall::run
