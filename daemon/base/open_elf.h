// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <libelf.h>

#include <memory>
#include <string>

#include "daemon/base/root.h"

namespace keywall {

struct OpenElf {
    Fd fd;
    std::unique_ptr<Elf, int (*)(Elf *)> elf;
    uint64_t size;
};

Result<OpenElf> open_elf(const std::string &path, const Root &root = {});

// With the code ENOEXEC.
Failure not_elf(const std::string &path);

} // namespace keywall
