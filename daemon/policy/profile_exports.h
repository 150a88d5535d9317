// SPDX-License-Identifier: Apache-2.0
// What a profile is checked against.
#pragma once

#include <string>
#include <vector>

#include "daemon/policy/diagnostics.h"

namespace keywall::policy {

struct Exports {
    std::string path;               // Of the library, with symlinks resolved.
    std::vector<std::string> names; // Of its functions, sorted.

    [[nodiscard]] bool has(const std::string &name) const;
    // Reports a function that is missing.
    void require(const std::string &name, Position position, Diagnostics &diagnostics) const;
};

} // namespace keywall::policy
