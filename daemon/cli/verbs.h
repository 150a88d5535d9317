// SPDX-License-Identifier: Apache-2.0
// The verbs of the keywall command. Each has a file of its own, and a row in main.cpp's table.
#pragma once

#include "daemon/base/result.h"
#include "daemon/base/text.h"
#include "daemon/cli/command_line.h"

namespace keywall::cli {

// A verb declares its arguments, parses them, and returns the command's exit status.
using VerbFunction = int (*)(CommandLine &line);

// Says what failed on standard error, and returns the status to exit with.
inline int report(const Error &error, int status = exit_failure)
{
    log_line(error.message);
    return status;
}

int check(CommandLine &line);
int disable(CommandLine &line);
int discover_command(CommandLine &line);
int doctor_command(CommandLine &line);
int domains(CommandLine &line);
int enable(CommandLine &line);
int events(CommandLine &line);
int learn_command(CommandLine &line);
int metrics(CommandLine &line);
int profile_command(CommandLine &line);
int reload(CommandLine &line);
int run_command(CommandLine &line);
int status(CommandLine &line);
int rewrite(CommandLine &line);
int scan(CommandLine &line);
int verify(CommandLine &line);
int version(CommandLine &line);
int why(CommandLine &line);

} // namespace keywall::cli
