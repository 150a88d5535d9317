// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "daemon/base/result.h"

namespace keywall::service {

// Undoes all that a system daemon leaves in force: the hooks, the kernel policy and the runtime
// directory. Refuses while a daemon runs.
Result<> unload();

} // namespace keywall::service
