// SPDX-License-Identifier: Apache-2.0
// Finds a size for a buffer from how far a library wrote it, and the arguments of those calls.
#pragma once

#include <set>

#include "daemon/headers/slots.h"
#include "sdk/abi/tally.h"

namespace keywall::learn {

// What the runs have shown of one parameter or field.
struct Reach {
    std::vector<kw_finding> writes;
    std::set<std::string> refuted; // Sizes that the library overran.
};

// An expression in the other parameters that covers every write. Empty if none is likely.
std::string size_from_arguments(const headers::Slots &arguments, size_t buffer, const Reach &reach);

// A number that covers every write. Empty if they lie too far out to be this buffer's.
std::string fixed_size(const Reach &reach);

} // namespace keywall::learn
