// SPDX-License-Identifier: Apache-2.0
// What "check" and "enable" say of a policy's TLS keys. None of it stops the policy from loading.
#pragma once

#include <vector>

#include "daemon/policy/load.h"

namespace keywall::keys {

std::vector<policy::Diagnostic> warnings_for(const policy::LoadedPolicy &loaded);

} // namespace keywall::keys
