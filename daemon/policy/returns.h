// SPDX-License-Identifier: Apache-2.0
// The key "return-addresses".
#pragma once

#include "daemon/policy/field.h"
#include "daemon/policy/model.h"
#include "daemon/policy/resolve.h"

namespace keywall::policy {

void read_returns(const Field &field, Policy &policy);

// Whether this architecture, CPU and back end can do as the key says.
void check_returns(const Policy &policy, bool has_pku, Diagnostics &diagnostics);

// Whether the programs that it matches were built for it. The monitor checks again at each exec.
void check_built_for_returns(const Policy &policy, const std::vector<Match> &matches,
                             const Root &root, Diagnostics &diagnostics);

} // namespace keywall::policy
