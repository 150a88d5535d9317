// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "daemon/policy/profile.h"

namespace keywall::policy::blind {

// Its prototypes, in which every argument without a rule crosses unchecked. Null if it has any rule
// but for buffers and hooks.
std::shared_ptr<const detailed::Profile> from_version_1(const Profile &profile,
                                                        const Exports &exports);

} // namespace keywall::policy::blind
