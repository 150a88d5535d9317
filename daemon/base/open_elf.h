// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <libelf.h>

#include <memory>
#include <string>

#include "daemon/base/fd.h"
#include "daemon/base/result.h"

namespace keywall {

struct OpenElf {
    Fd fd;
    std::unique_ptr<Elf, int (*)(Elf *)> elf;
    uint64_t size;
};

// Opens nothing but a regular file, as opening a device can have effects.
Result<OpenElf> open_elf(const std::string &path);

// With the code ENOEXEC.
Failure not_elf(const std::string &path);

} // namespace keywall
