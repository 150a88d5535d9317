// SPDX-License-Identifier: Apache-2.0
// Compiles a library's headers.
#pragma once

#include <set>

#include "daemon/base/result.h"
#include "daemon/headers/declarations.h"

namespace keywall::headers {

struct Headers {
    std::vector<std::string> files;
    std::vector<std::string> flags; // For the compiler.
    // They are all of a package's, so some may be internal, or for C++. If not, an error is fatal.
    bool were_found = false;
};

// Fails unless they declare some of the exported functions.
Result<Declarations> read_headers(const Headers &headers, const std::set<std::string> &exported);

} // namespace keywall::headers
