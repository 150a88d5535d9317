/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/inspect/function.h"

#include "sdk/inspect/bytes.h"

static bool find_section(const struct kw_elf *elf, const char *name, size_t name_size,
                         Elf64_Shdr *section)
{
    Elf64_Shdr names;

    if (!kw_elf_section(elf, elf->header.e_shstrndx, &names))
        return false;
    for (size_t i = 0; kw_elf_section(elf, i, section); i++) {
        const uint8_t *text = kw_elf_bytes(elf, names.sh_offset + section->sh_name, name_size);
        if (text && kw_compare(text, name, name_size) == 0)
            return true;
    }
    return false;
}

#define FIND_SECTION(elf, name, section) find_section(elf, name, sizeof(name), section)

static bool search_symbols(const struct kw_elf *elf, uint32_t table_type, unsigned type,
                           uint64_t start, uint64_t end, Elf64_Sym *symbol)
{
    Elf64_Shdr section;

    for (size_t i = 0;; i++) {
        if (!kw_elf_section(elf, i, &section))
            return false;
        if (section.sh_type == table_type)
            break;
    }
    const uint8_t *table = kw_elf_bytes(elf, section.sh_offset, section.sh_size);
    for (uint64_t at = 0; table && section.sh_size - at >= sizeof *symbol; at += sizeof *symbol) {
        kw_copy(symbol, table + at, sizeof *symbol);
        if (ELF64_ST_TYPE(symbol->st_info) == type && symbol->st_shndx != SHN_UNDEF &&
            symbol->st_value < end && symbol->st_value + symbol->st_size > start)
            return true;
    }
    return false;
}

bool kw_find_symbol(const struct kw_elf *elf, unsigned type, uint64_t start, uint64_t end,
                    Elf64_Sym *symbol)
{
    return search_symbols(elf, SHT_SYMTAB, type, start, end, symbol) ||
           search_symbols(elf, SHT_DYNSYM, type, start, end, symbol);
}

/* Go emits no .eh_frame. Since 1.18 its own table lists each function's offset in the text. */
static bool search_go_table(const struct kw_elf *elf, uint64_t address,
                            struct kw_function *function)
{
    enum { COUNT_AT = 8, TEXT_AT = 24, ENTRIES_AT = 64, HEADER_SIZE = 72, ENTRY_SIZE = 8 };
    const uint32_t magic_1_18 = 0xfffffff0, magic_1_20 = 0xfffffff1;
    Elf64_Shdr section;

    if (!FIND_SECTION(elf, ".gopclntab", &section) &&
        !FIND_SECTION(elf, ".data.rel.ro.gopclntab", &section))
        return false;
    const uint8_t *table = kw_elf_bytes(elf, section.sh_offset, section.sh_size);
    if (!table || section.sh_size < HEADER_SIZE ||
        (kw_load32(table) != magic_1_18 && kw_load32(table) != magic_1_20))
        return false;
    uint64_t count = kw_load64(table + COUNT_AT);
    uint64_t text = kw_load64(table + TEXT_AT);
    uint64_t entries = kw_load64(table + ENTRIES_AT);
    if (!text || entries > section.sh_size || count >= (section.sh_size - entries) / ENTRY_SIZE)
        return false;

    for (const uint8_t *entry = table + entries; count--; entry += ENTRY_SIZE) {
        uint64_t start = text + kw_load32(entry), end = text + kw_load32(entry + ENTRY_SIZE);
        if (start <= address && address < end) {
            *function = (struct kw_function){.start = start, .end = end};
            return true;
        }
    }
    return false;
}

bool kw_search_function(const struct kw_elf *elf, uint64_t address, struct kw_function *function)
{
    Elf64_Shdr section;
    Elf64_Sym symbol;

    if (!kw_unwind_neighbours(elf, address, function) && FIND_SECTION(elf, ".eh_frame", &section) &&
        kw_unwind_search(elf, &section, address, function))
        return true;
    if (kw_find_symbol(elf, STT_FUNC, address, address + 1, &symbol)) {
        *function =
            (struct kw_function){.start = symbol.st_value, .end = symbol.st_value + symbol.st_size};
        return true;
    }
    return search_go_table(elf, address, function);
}

bool kw_is_go(const struct kw_elf *elf)
{
    Elf64_Shdr section;

    return FIND_SECTION(elf, ".go.buildinfo", &section);
}
