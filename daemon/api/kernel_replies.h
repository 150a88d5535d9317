// SPDX-License-Identifier: Apache-2.0
// What keywall.ko reports, as the API's messages.
#pragma once

#include "daemon/kernel/module.h"
#include "keywall/v1/keywall.pb.h"

namespace keywall::api {

// Only an admin learns more than the back end and the reserved keys.
void fill_kernel(v1::Kernel &message, const ModuleStatus &status, bool for_admin);

void fill_kernel_event(v1::Event &message, const kw_kernel_event &event);

} // namespace keywall::api
