// SPDX-License-Identifier: Apache-2.0
// The keys that set a domain's privileges apart from its program's, whatever its kind.
#pragma once

#include "daemon/policy/field.h"
#include "daemon/policy/model.h"

namespace keywall::policy {

void read_private_files(const Field &field, Domain &domain);
void read_allow_syscalls(const Field &field, Domain &domain);

// Once all of the domain's keys have been read.
void check_privileges(const Domain &domain, Diagnostics &diagnostics);

} // namespace keywall::policy
