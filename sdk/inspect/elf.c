/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/inspect/elf.h"

#include "sdk/inspect/bytes.h"

/* Beyond any user address space, and so low that sums of addresses and sizes can't wrap. */
#define ADDRESS_LIMIT (UINT64_C(1) << 56)

const uint8_t *kw_elf_bytes(const struct kw_elf *elf, uint64_t offset, uint64_t size)
{
    return offset <= elf->size && size <= elf->size - offset ? elf->image + offset : NULL;
}

static const char *read_header(struct kw_elf *elf)
{
    const Elf64_Ehdr *header = &elf->header;

    if (elf->size < SELFMAG || kw_compare(elf->image, ELFMAG, SELFMAG) != 0)
        return "not an ELF file";
    if (elf->size < sizeof *header)
        return "truncated: the file ends inside the ELF header";
    kw_copy(&elf->header, elf->image, sizeof *header);
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
        header->e_machine != EM_X86_64)
        return "an ELF file for another machine; only 64-bit x86 is supported";
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return "an ELF file, but neither a program nor a shared library";
    if (header->e_phentsize != sizeof(Elf64_Phdr))
        return "malformed: the program headers have the wrong size";
    if (!kw_elf_bytes(elf, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr)))
        return "truncated: the program headers lie past the end of the file";
    return NULL;
}

static bool is_congruent(const Elf64_Phdr *load)
{
    return (load->p_vaddr - load->p_offset) % KW_ELF_PAGE == 0;
}

/*
 * A loader maps the first page of an unaligned segment even if that has no bytes of its own. In a
 * file of debugging data, such segments needn't be congruent, and then nothing can map them.
 */
static bool maps_code(const Elf64_Phdr *load)
{
    return (load->p_flags & PF_X) &&
           (load->p_filesz || (is_congruent(load) && load->p_vaddr % KW_ELF_PAGE));
}

static const char *check_load(const struct kw_elf *elf, const Elf64_Phdr *load)
{
    if (load->p_filesz && !kw_elf_bytes(elf, load->p_offset, load->p_filesz))
        return "truncated: a segment lies past the end of the file";
    if (load->p_filesz > load->p_memsz)
        return "malformed: a segment is larger in the file than in memory";
    if (load->p_vaddr >= ADDRESS_LIMIT || load->p_memsz >= ADDRESS_LIMIT)
        return "malformed: a segment lies outside the address space";
    if (load->p_filesz && !is_congruent(load))
        return "malformed: a segment's address and offset differ within the page";
    if (!elf->load_count)
        return NULL;

    const Elf64_Phdr *last = &elf->loads[elf->load_count - 1];
    if (load->p_vaddr < last->p_vaddr + last->p_memsz)
        return "malformed: segments overlap or are out of order";
    if ((maps_code(load) || maps_code(last)) && load->p_vaddr < elf->end)
        return "malformed: an executable segment shares a page of memory with another";
    return elf->load_count == KW_ELF_MAX_LOADS ? "more than 64 loadable segments" : NULL;
}

static void add_code(struct kw_elf *elf, const Elf64_Phdr *load)
{
    uint64_t address = kw_elf_page_down(load->p_vaddr);
    uint64_t offset = kw_elf_page_down(load->p_offset);

    if (offset >= elf->size)
        return;
    uint64_t size = kw_min(kw_elf_page_up(load->p_offset + load->p_filesz), elf->size) - offset;
    if (elf->code_count) {
        struct kw_code_range *last = &elf->code[elf->code_count - 1];
        if (last->address + last->size == address && last->offset + last->size == offset) {
            last->size += size;
            return;
        }
    }
    elf->code[elf->code_count++] = (struct kw_code_range){address, offset, size};
}

const char *kw_elf_open(struct kw_elf *elf, const void *image, size_t size)
{
    Elf64_Phdr segment;

    elf->image = image;
    elf->size = size;
    elf->load_count = elf->code_count = 0;
    elf->start = elf->end = 0;
    const char *error = read_header(elf);
    if (error)
        return error;
    for (size_t i = 0; kw_elf_segment(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        error = check_load(elf, &segment);
        if (error)
            return error;
        elf->loads[elf->load_count++] = segment;
        elf->end = kw_elf_page_up(segment.p_vaddr + segment.p_memsz);
        if (maps_code(&segment))
            add_code(elf, &segment);
    }
    if (!elf->load_count)
        return "malformed: no loadable segment";
    elf->start = kw_elf_page_down(elf->loads[0].p_vaddr);
    return NULL;
}

bool kw_elf_segment(const struct kw_elf *elf, size_t index, Elf64_Phdr *segment)
{
    if (index >= elf->header.e_phnum)
        return false;
    kw_copy(segment, elf->image + elf->header.e_phoff + index * sizeof *segment, sizeof *segment);
    return true;
}

bool kw_elf_find_segment(const struct kw_elf *elf, uint32_t type, Elf64_Phdr *segment)
{
    for (size_t i = 0; kw_elf_segment(elf, i, segment); i++)
        if (segment->p_type == type)
            return true;
    return false;
}

bool kw_elf_section(const struct kw_elf *elf, size_t index, Elf64_Shdr *section)
{
    const Elf64_Ehdr *header = &elf->header;
    const uint8_t *table = kw_elf_bytes(elf, header->e_shoff, header->e_shnum * sizeof *section);

    if (!table || index >= header->e_shnum || header->e_shentsize != sizeof *section)
        return false;
    kw_copy(section, table + index * sizeof *section, sizeof *section);
    return true;
}

bool kw_elf_dynamic(const struct kw_elf *elf, int64_t tag, uint64_t *value)
{
    Elf64_Phdr segment;
    Elf64_Dyn entry;
    uint64_t size;

    if (!kw_elf_find_segment(elf, PT_DYNAMIC, &segment))
        return false;
    /* By address, as ld.so finds it. */
    const uint8_t *entries = kw_elf_at(elf, segment.p_vaddr, &size);
    for (uint64_t at = 0; entries && size - at >= sizeof entry; at += sizeof entry) {
        kw_copy(&entry, entries + at, sizeof entry);
        if (entry.d_tag == DT_NULL)
            break;
        if (entry.d_tag == tag) {
            *value = entry.d_un.d_val;
            return true;
        }
    }
    return false;
}

const uint8_t *kw_elf_at(const struct kw_elf *elf, uint64_t address, uint64_t *available)
{
    for (size_t i = 0; i < elf->load_count; i++) {
        const Elf64_Phdr *load = &elf->loads[i];
        if (kw_within(address, load->p_vaddr, load->p_filesz)) {
            *available = load->p_vaddr + load->p_filesz - address;
            return elf->image + load->p_offset + (address - load->p_vaddr);
        }
    }
    return NULL;
}

const struct kw_code_range *kw_elf_code_at(const struct kw_elf *elf, uint64_t address)
{
    for (size_t i = 0; i < elf->code_count; i++)
        if (kw_within(address, elf->code[i].address, elf->code[i].size))
            return &elf->code[i];
    return NULL;
}
