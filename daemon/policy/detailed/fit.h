// SPDX-License-Identifier: Apache-2.0
// Holds a version 2 profile against the library that is installed.
#pragma once

#include "daemon/policy/detailed/model.h"
#include "daemon/policy/profile_exports.h"

namespace keywall::policy::detailed {

// Expands the patterns, and reports a wrong version or a missing function. The result points into
// the profile.
Callable fit(const Profile &profile, const Exports &exports, Diagnostics &diagnostics);

} // namespace keywall::policy::detailed
