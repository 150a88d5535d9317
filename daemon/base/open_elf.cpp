// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/open_elf.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace keywall {

Failure not_elf(const std::string &path)
{
    return Failure(Error{path + " is not an ELF file, or is damaged", ENOEXEC});
}

Result<OpenElf> open_elf(const std::string &path)
{
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0)
        return fail_errno("can't open {}", path);
    if (!S_ISREG(status.st_mode))
        return not_elf(path);
    Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    if (!fd)
        return fail_errno("can't open {}", path);

    elf_version(EV_CURRENT);
    decltype(OpenElf::elf) elf(elf_begin(fd.get(), ELF_C_READ, nullptr), elf_end);
    if (!elf || elf_kind(elf.get()) != ELF_K_ELF)
        return not_elf(path);
    return OpenElf{std::move(fd), std::move(elf), static_cast<uint64_t>(status.st_size)};
}

} // namespace keywall
