// SPDX-License-Identifier: Apache-2.0
// The first step of loading: from the bytes that an editor saved to clean text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "daemon/policy/diagnostics.h"

namespace keywall::policy {

// Stands for a stray byte in what looked like a comment. No value may hold it.
constexpr char32_t replacement_character = 0xfffd;

// Returns UTF-8 with no byte order mark, "\n" for line ends, and no blanks before them. Invisible
// characters outside comments are reported and become spaces. Positions are unchanged.
std::optional<std::string> clean_text(std::string_view bytes, Diagnostics &diagnostics);

} // namespace keywall::policy
