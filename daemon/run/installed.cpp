// SPDX-License-Identifier: Apache-2.0
#include "daemon/run/installed.h"

#include <unistd.h>

#include "daemon/base/text.h"
#include "daemon/service/off_switch.h"
#include "daemon/service/runtime_dir.h"
#include "daemon/systemd/unit.h"

namespace keywall::run {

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

    const std::string unit = systemd::unit_of(::getpid());
    std::string near_miss;
    const service::PublishedMatch *best = nullptr;
    for (const service::PublishedMatch &match : *matches) {
        if (match.program != command.program.path)
            continue;
        if (systemd::unit_matches(match.unit, unit) && (best == nullptr || match.unit == unit))
            best = &match;
        near_miss =
            fmt::format(" here (policy {} matches it only in {})", quote(match.policy), match.unit);
    }
    if (best != nullptr)
        return execute(command, best->grant_file, directory.path());
    return fail("no installed policy matches {}{}; install one, or pass --policy FILE",
                command.program.path, near_miss);
}

} // namespace keywall::run
