// SPDX-License-Identifier: Apache-2.0
// The keys of an sdk domain.
#pragma once

#include "daemon/policy/field.h"
#include "daemon/policy/model.h"

namespace keywall::policy {

void read_sdk(const Field &field, Domain &domain);
void read_shared_file(const Field &field, Domain &domain);
void read_max_processes(const Field &field, Domain &domain);

// Once all of the domain's keys have been read.
void check_sdk_keys(const Domain &domain, Diagnostics &diagnostics);

} // namespace keywall::policy
