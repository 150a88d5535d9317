// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "daemon/runc/arguments.h"
#include "daemon/runc/runtime.h"

namespace keywall::runc {

// Returns the exit status. For a container without a policy, the runtime replaces this process.
Result<int> carry_out(const Arguments &arguments, const Runtime &runtime);

} // namespace keywall::runc
