// SPDX-License-Identifier: Apache-2.0
// "match.containers": a policy for the containers that name it, whose paths are theirs.
#pragma once

#include "daemon/policy/field.h"
#include "daemon/policy/model.h"

namespace keywall::policy {

inline bool is_for_containers(const Policy &policy)
{
    return (policy.flags & KW_GRANT_CONTAINERS) != 0;
}

// Once all of the policy has been read. Sets its flag, and refuses what has no meaning in a
// container.
void check_for_containers(Policy &policy, Diagnostics &diagnostics);

} // namespace keywall::policy
