// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace keywall::service {

// The listed keys that a process has loaded into its domain, by the marks in its memory map.
std::set<std::string> loaded_keys(std::string_view maps);

} // namespace keywall::service
