// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

#include "daemon/policy/model.h"

namespace keywall::policy {

// Reads a policy from the bytes of its file, and touches nothing else. If it reports errors, the
// result holds only the parts that were sound, so that later checks can still add theirs.
Policy parse_policy(std::string_view bytes, Diagnostics &diagnostics);

} // namespace keywall::policy
