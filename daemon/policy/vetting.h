// SPDX-License-Identifier: Apache-2.0
// The bounded pass that comes before yaml-cpp.
//
// yaml-cpp 0.7 accepts some malformed files, and loops or takes hundreds of megabytes on others.
// So libyaml checks the syntax and the limits first. It builds nothing.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "daemon/policy/diagnostics.h"

namespace keywall::policy {

// How much a document holds as it is written: an alias is one node, and a null has no text.
struct Extent {
    size_t nodes = 0;
    size_t bytes = 0;

    bool operator==(const Extent &) const = default;
};

inline bool spells_null(std::string_view word)
{
    return word == "~" || word == "null" || word == "Null" || word == "NULL";
}

// Of the text's one document. Every alias in it names a finished node, and the limits in tree.h
// hold with all of them expanded.
std::optional<Extent> vet(const std::string &text, Diagnostics &diagnostics);

} // namespace keywall::policy
