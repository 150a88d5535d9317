// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "daemon/base/root.h"

namespace keywall {

// Goes by segments, as the monitor does. False too if the file can't be read as ELF.
bool has_elf_note(const std::string &path, std::string_view owner, uint32_t type,
                  const Root &root = {});

} // namespace keywall
