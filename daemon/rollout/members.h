// SPDX-License-Identifier: Apache-2.0
// The processes that belong to a policy's service, whether or not they run under Keywall.
#pragma once

#include <sys/types.h>

#include <map>

#include "daemon/policy/load.h"

namespace keywall::rollout {

// Those that match, which are marked true; all that they have started; and all in their units.
std::map<pid_t, bool> processes_of(const policy::LoadedPolicy &loaded);

} // namespace keywall::rollout
