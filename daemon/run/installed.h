// SPDX-License-Identifier: Apache-2.0
// keywall run without --policy: the command under the installed policy that matches it.
#pragma once

#include "daemon/run/command.h"

namespace keywall::run {

// Reads what keywalld has published, so it works while the daemon is down. Returns only if the
// command didn't start: an error, or the status to exit with.
Result<int> run_installed(const Command &command);

// The hooks give a matching program its installed policy, whatever other it is started with.
Result<> require_unmatched(const policy::Program &program);

} // namespace keywall::run
