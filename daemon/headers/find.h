// SPDX-License-Identifier: Apache-2.0
// Finds an installed library's headers, through dpkg or else pkg-config.
#pragma once

#include "daemon/headers/read.h"
#include "daemon/policy/libraries.h"

namespace keywall::headers {

// If there are none, the error names the package to install.
Result<Headers> find_headers(const policy::Library &library);

} // namespace keywall::headers
