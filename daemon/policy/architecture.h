// SPDX-License-Identifier: Apache-2.0
// The rules that only one architecture can enforce.
#pragma once

#include "daemon/policy/field.h"
#include "daemon/policy/model.h"

namespace keywall::policy {

// Reports those of another one, and drops the allowances that have no use here.
void check_architecture(const Field &root, Policy &policy);

} // namespace keywall::policy
