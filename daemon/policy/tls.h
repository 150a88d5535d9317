// SPDX-License-Identifier: Apache-2.0
// The keys of a tls-keys domain.
#pragma once

#include "daemon/policy/field.h"
#include "daemon/policy/model.h"

namespace keywall::policy {

// Also gives the domain its two libraries: Keywall's own, and libcrypto.
void read_tls_keys(const Field &field, Domain &domain);
void read_session_keys(const Field &field, Domain &domain);
void read_passphrase_file(const Field &field, Domain &domain);

void read_children(const Field &field, Policy &policy);
// Only a policy with tls-keys has helpers, and there they are the default.
void settle_helpers(Policy &policy, bool names_children);

// Once all of the policy has been read.
void check_tls_domains(const Policy &policy, Diagnostics &diagnostics);

} // namespace keywall::policy
