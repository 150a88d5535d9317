// SPDX-License-Identifier: Apache-2.0
// A set of policies as one file, which needs neither their files nor their programs to be used.
// docs/operating.md has the format.
#pragma once

#include <string>
#include <string_view>

#include "daemon/base/result.h"
#include "daemon/service/policies.h"

namespace keywall::service {

struct Snapshot {
    std::string directory; // That the policies were read from.
    Policies policies;
};

// The same policies always give the same bytes.
std::string encode_snapshot(const std::string &directory, const Policies &policies);
Result<Snapshot> decode_snapshot(std::string_view bytes);

} // namespace keywall::service
