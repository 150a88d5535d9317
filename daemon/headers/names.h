// SPDX-License-Identifier: Apache-2.0
// What the names in a header suggest.
#pragma once

#include <initializer_list>
#include <set>
#include <string>

namespace keywall::headers {

// Whether one of the words of a name such as "maxOutputSize" or "avail_out" is among these.
bool has_word(const std::string &name, std::initializer_list<std::string_view> words);
// Likewise for any part of it, in either case.
bool has_part(const std::string &name, std::initializer_list<std::string_view> parts);

bool names_length(const std::string &name);
bool names_input(const std::string &name);
bool names_output(const std::string &name);
// A pointer that the library only keeps, to give to a callback.
bool names_context(const std::string &name);
bool names_descriptor(const std::string &name);
bool names_path(const std::string &name);
// As "dst" and "dstCapacity", or "next_out" and "avail_out".
bool names_length_of(const std::string &length, const std::string &buffer);

// A name that a profile can use, and that isn't taken. It then is.
std::string unique_name(std::string name, std::set<std::string> &taken);

} // namespace keywall::headers
