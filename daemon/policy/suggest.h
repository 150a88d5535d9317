// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace keywall::policy {

// Where a file or a library supplies the candidates, only this many errors get a search: one for
// each would take time in the square of the size.
constexpr size_t max_searches = 5;

// The candidate that "word" is most likely a slip for, if any is close.
std::optional<std::string_view> nearest(std::string_view word,
                                        const std::vector<std::string_view> &candidates);

// 'did you mean "X"?', or else a list of the candidates.
std::string suggestion(std::string_view word, const std::vector<std::string_view> &candidates);

} // namespace keywall::policy
