// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>

#include "daemon/base/result.h"

namespace keywall::service {

// The monitor that was installed with this command, symlinks resolved. ld.so goes on without an
// LD_AUDIT module that it can't load, so this refuses one that is missing or damaged.
Result<std::string> find_monitor();

// By the text of a process's memory map. In one that has no grant, the monitor unloads itself.
bool has_monitor(std::string_view maps);

} // namespace keywall::service
