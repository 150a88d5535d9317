// SPDX-License-Identifier: Apache-2.0
// Pairs a buffer with the parameter or the field that gives its length.
#pragma once

#include "daemon/headers/slots.h"

namespace keywall::headers {

// A number, or a pointer to one, whose name or type says that it measures something.
bool is_length(const Slot &slot);

// How many elements the buffer has, as an expression. Empty if no sibling seems to say.
std::string length_of(const Slots &slots, size_t buffer);

// "count * 4", or just "count" for a factor of 1.
std::string scaled(const std::string &length, uint64_t factor);

} // namespace keywall::headers
