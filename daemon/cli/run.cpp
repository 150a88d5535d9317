// SPDX-License-Identifier: Apache-2.0
#include <sys/auxv.h>

#include "daemon/cli/verbs.h"
#include "daemon/run/child.h"
#include "daemon/run/embedded.h"
#include "daemon/run/installed.h"
#include "daemon/service/monitor_file.h"
#include "sdk/abi/grant.h"

namespace keywall::cli {
namespace {

// Returns the status to exit with.
Result<int> launch(run::Command command, const std::string &policy_file)
{
    if (::getauxval(AT_SECURE) != 0)
        return fail("the real and effective ids differ, so ld.so would ignore the monitor");
    const auto program = policy::inspect_program(command.file);
    if (!program)
        return fail(program.error());
    const auto monitor = service::find_monitor();
    if (!monitor)
        return fail(monitor.error());
    command.program = *program;
    command.monitor = *monitor;

    if (policy_file.empty())
        return run::run_installed(command);
    return run::require_unmatched(command.program)
        .and_then([&] { return run::run_embedded(command, policy_file); })
        .map(run::end_like);
}

} // namespace

int run_command(CommandLine &line)
{
    std::string policy_file;
    run::Command command;
    line.option("--policy", policy_file,
                "Use this file and a private daemon, not an installed policy");
    line.command(command.words);
    if (const auto status = line.parse())
        return *status == 0 ? 0 : KW_EXIT_REFUSED;
    if (command.words.empty())
        return report({"no command; usage: keywall run [--policy FILE] -- CMD"}, KW_EXIT_REFUSED);

    const auto file = run::find_in_path(command.words.front());
    if (!file)
        return report(file.error(),
                      file.error().code == ENOENT ? run::exit_not_found : run::exit_not_executable);
    command.file = *file;

    const auto status = launch(std::move(command), policy_file);
    if (!status && !status.error().message.empty())
        log_line(status.error().message);
    return status.value_or(KW_EXIT_REFUSED);
}

} // namespace keywall::cli
