// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/elf_note.h"

#include <gelf.h>

#include "daemon/base/open_elf.h"

namespace keywall {

bool has_elf_note(const std::string &path, std::string_view owner, uint32_t type, const Root &root)
{
    const auto opened = open_elf(path, root);
    if (!opened)
        return false;
    Elf *elf = opened->elf.get();
    GElf_Phdr segment{};
    for (int index = 0; gelf_getphdr(elf, index, &segment) != nullptr; index++) {
        if (segment.p_type != PT_NOTE)
            continue;
        Elf_Data *data =
            elf_getdata_rawchunk(elf, static_cast<int64_t>(segment.p_offset), segment.p_filesz,
                                 segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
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
