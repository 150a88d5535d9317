// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/open_elf.h"

#include <sys/stat.h>

namespace keywall {

Failure not_elf(const std::string &path)
{
    return Failure(Error{path + " is not an ELF file, or is damaged", ENOEXEC});
}

Result<OpenElf> open_elf(const std::string &path, const Root &root)
{
    auto file = root.open_file(path);
    if (!file)
        return file.error().code == ENOEXEC ? not_elf(path) : fail(file.error());
    Fd fd = std::move(*file);
    struct stat status {};
    if (::fstat(fd.get(), &status) != 0)
        return fail_errno("can't open {}", path);

    elf_version(EV_CURRENT);
    decltype(OpenElf::elf) elf(elf_begin(fd.get(), ELF_C_READ, nullptr), elf_end);
    if (!elf || elf_kind(elf.get()) != ELF_K_ELF)
        return not_elf(path);
    return OpenElf{std::move(fd), std::move(elf), static_cast<uint64_t>(status.st_size)};
}

} // namespace keywall
