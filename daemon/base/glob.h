// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

#include "daemon/base/result.h"

namespace keywall {

// The paths that match a pattern now, but for directories. Fails if one can't be searched.
Result<std::vector<std::string>> matching_files(const std::string &pattern);

} // namespace keywall
