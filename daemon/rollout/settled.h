// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "daemon/rollout/plan.h"

namespace keywall::rollout {

// Whether the daemon has the plan's policy in force, and every process that matches runs under it.
bool is_settled(const Plan &plan, bool audit);

} // namespace keywall::rollout
