// SPDX-License-Identifier: Apache-2.0
// The bounded pass that comes before yaml-cpp.
//
// yaml-cpp 0.7 accepts some malformed files, and loops or takes hundreds of megabytes on others.
// So libyaml checks the syntax and the limits first, and leaves an outline of what it saw.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/policy/diagnostics.h"

namespace keywall::policy {

struct Step {
    enum class Type { scalar, alias, list, map, end };

    Type type = Type::end;
    Position position;
    std::string text;   // Of a scalar.
    bool plain = false; // A scalar without quotes.
};

// The steps of the file's one document. Every alias in them names a finished node, and the
// limits in tree.h hold with all of them expanded.
std::optional<std::vector<Step>> outline(const std::string &text, Diagnostics &diagnostics);

} // namespace keywall::policy
