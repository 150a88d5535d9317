// SPDX-License-Identifier: Apache-2.0
// keywall run --policy: the command as a child of a private daemon.
#pragma once

#include "daemon/run/command.h"

namespace keywall::run {

// Returns the command's wait status. An error with no message has been reported already.
Result<int> run_embedded(const Command &command, const std::string &policy_file);

} // namespace keywall::run
