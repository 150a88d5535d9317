// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "daemon/base/result.h"

namespace keywall {

// keywalld.service must let through the calls that the hooks' trials make. This takes them from
// every thread for good: they, and all calls by another ABI, then give EPERM.
Result<> give_up_trial_calls();

} // namespace keywall
