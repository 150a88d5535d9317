// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/elf_note.h"

#include <fcntl.h>
#include <gelf.h>

#include <memory>

#include "daemon/base/fd.h"

namespace keywall {

bool has_elf_note(const std::string &path, std::string_view owner, uint32_t type)
{
    const Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    elf_version(EV_CURRENT);
    const std::unique_ptr<Elf, int (*)(Elf *)> elf(elf_begin(fd.get(), ELF_C_READ, nullptr),
                                                   elf_end);
    GElf_Phdr segment{};
    for (int index = 0; gelf_getphdr(elf.get(), index, &segment) != nullptr; index++) {
        if (segment.p_type != PT_NOTE)
            continue;
        Elf_Data *data =
            elf_getdata_rawchunk(elf.get(), static_cast<int64_t>(segment.p_offset),
                                 segment.p_filesz, segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
        GElf_Nhdr note{};
        size_t name = 0;
        size_t body = 0;
        for (size_t at = 0; (at = gelf_getnote(data, at, &note, &name, &body)) != 0;) {
            const char *text = static_cast<const char *>(data->d_buf) + name;
            if (note.n_type == type && note.n_namesz == owner.size() + 1 &&
                owner == std::string_view(text, owner.size()))
                return true;
        }
    }
    return false;
}

} // namespace keywall
