// SPDX-License-Identifier: Apache-2.0
// The variables that make ld.so load the monitor. Each takes the value that it had before.
#pragma once

#include <string>
#include <string_view>

namespace keywall {

// LD_AUDIT. The monitor comes first, and replaces any other copy of itself.
std::string auditors_with(const std::string &monitor, std::string_view before);

// GLIBC_TUNABLES. A later setting wins, so the program's own stand last.
std::string tunables_with_room(std::string_view before);

} // namespace keywall
