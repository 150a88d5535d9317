// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "daemon/kernel/hooks.h"

namespace keywall {

// Fails as Hooks::apply() would for a fault of the policies themselves. Needs no kernel.
Result<> check_hook_policies(const std::vector<HookPolicy> &policies, const std::string &monitor);

} // namespace keywall
