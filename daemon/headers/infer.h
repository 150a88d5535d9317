// SPDX-License-Identifier: Apache-2.0
// Drafts rules from the types and the names in a library's headers.
#pragma once

#include "daemon/headers/draft.h"
#include "daemon/headers/read.h"
#include "daemon/policy/libraries.h"

namespace keywall::headers {

Result<Draft> draft_from_headers(const policy::Library &library, const Headers &headers);

// Gives a pointer to a defined struct the rule that lets the library write it.
void lend_struct(Draft &draft, Slot &slot);

} // namespace keywall::headers
