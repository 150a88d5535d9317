/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/code/loader.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/memory/zone.h"

static long map_segment(const struct kw_source *source, const Elf64_Phdr *load, uintptr_t base)
{
    int protection = load->p_flags & PF_W ? PROT_READ | PROT_WRITE : PROT_READ;
    uintptr_t start = kw_page_down(base + load->p_vaddr);
    uintptr_t file_end = base + load->p_vaddr + load->p_filesz;
    struct kw_range zeros =
        kw_between(kw_page_up(file_end), kw_page_up(base + load->p_vaddr + load->p_memsz));
    long result = kw_syscall(SYS_mmap, start, kw_page_up(file_end) - start, protection,
                             MAP_PRIVATE | MAP_FIXED, source->file, kw_page_down(load->p_offset));
    if (kw_failed(result) || load->p_memsz == load->p_filesz)
        return result;
    if (!(load->p_flags & PF_W))
        return -EINVAL;
    memset((void *)file_end, 0, kw_page_up(file_end) - file_end);
    return kw_mprotect(zeros, protection);
}

uintptr_t kw_loader_map(const struct kw_source *source, const char *path)
{
    const struct kw_elf *elf = &source->elf;
    if (elf->header.e_type != ET_DYN)
        kw_refuse("%s is not a shared library", path);

    size_t size = elf->end - elf->start;
    long result = kw_outside_zone(kw_map_anonymous(size, PROT_NONE), size);
    uintptr_t base = (uintptr_t)result - elf->start;
    for (size_t i = 0; i < elf->load_count && !kw_failed(result); i++)
        result = map_segment(source, &elf->loads[i], base);
    if (kw_failed(result))
        kw_refuse("can't map %s: %s", path, kw_error_text(result));
    return base;
}

#define MISSING_SIZE 256

struct relocator {
    const struct kw_image *image;
    const char *path;
    kw_resolver *resolve;
    const void *context;
    char *missing; /* The names of the imports that were not found. */
};

static Elf64_Sym read_symbol(const struct relocator *relocator, size_t index, char name[KW_PAGE])
{
    const struct kw_image *image = relocator->image;
    /* In a library that exports nothing, the hash table doesn't tell how many symbols there are. */
    struct kw_range room = kw_between(image->symbols.start, kw_end(image->span));
    if (!image->symbols.start || index >= room.size / sizeof(Elf64_Sym))
        kw_refuse("%s has a relocation against a symbol that it doesn't list", relocator->path);
    Elf64_Sym symbol;
    memcpy(&symbol, (const void *)(image->symbols.start + index * sizeof(symbol)), sizeof(symbol));
    kw_image_text(image, symbol.st_name, name);
    return symbol;
}

/* Its offset among the library's own. Symbol 0 stands for their start. */
static uintptr_t thread_local_offset(const struct relocator *relocator, size_t index)
{
    char name[KW_PAGE];
    Elf64_Sym symbol = read_symbol(relocator, index, name);
    if (index && symbol.st_shndx == SHN_UNDEF)
        kw_refuse("%s imports the thread-local variable %s; the private loader offers a library "
                  "only its own",
                  relocator->path, name);
    return symbol.st_value;
}

static uintptr_t symbol_value(const struct relocator *relocator, size_t index)
{
    char name[KW_PAGE];
    Elf64_Sym symbol = read_symbol(relocator, index, name);
    if (ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
        kw_refuse("%s: %s is an IFUNC, which the private loader lacks", relocator->path, name);
    if (symbol.st_shndx != SHN_UNDEF)
        return relocator->image->base + symbol.st_value;
    uintptr_t value = relocator->resolve(name, &symbol, relocator->context);
    size_t length = strlen(relocator->missing);
    if (!value && ELF64_ST_BIND(symbol.st_info) != STB_WEAK)
        kw_format(relocator->missing + length, MISSING_SIZE - length, "%s, ", name);
    return value;
}

static void *writable(const struct relocator *relocator, uintptr_t place)
{
    if (!kw_contains(relocator->image->relro, place) && !kw_contains(relocator->image->data, place))
        kw_refuse("%s has text relocations; build it with -fPIC", relocator->path);
    return (void *)place;
}

static void relocate(const struct relocator *relocator, struct kw_range table)
{
    const struct kw_image *image = relocator->image;
    Elf64_Rela relocation;
    for (size_t i = 0; kw_relocation(table, i, &relocation); i++) {
        uintptr_t place = image->base + relocation.r_offset;
        uintptr_t value = (uintptr_t)relocation.r_addend;
        unsigned long type = ELF64_R_TYPE(relocation.r_info);
        if (type == R_X86_64_NONE)
            continue;
        if (type == R_X86_64_RELATIVE)
            value += image->base;
        else if (type == R_X86_64_64 || type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT)
            value += symbol_value(relocator, ELF64_R_SYM(relocation.r_info));
        else if (type == R_X86_64_DTPMOD64)
            value = image->base;
        else if (type == R_X86_64_DTPOFF64)
            value += thread_local_offset(relocator, ELF64_R_SYM(relocation.r_info));
        else if (type == R_X86_64_TPOFF64 || type == R_X86_64_TLSDESC)
            kw_refuse("%s finds thread-local variables by the program's thread pointer; build it "
                      "with -ftls-model=global-dynamic -mtls-dialect=gnu",
                      relocator->path);
        else
            kw_refuse("%s has a relocation of type %lu, which the private loader lacks",
                      relocator->path, type);
        memcpy(writable(relocator, place), &value, sizeof(value));
    }
}

/* An even word is the offset of one place. An odd one has a bit for each of the next 63. */
static void relocate_packed(const struct relocator *relocator)
{
    const struct kw_image *image = relocator->image;
    uintptr_t next = 0;
    kw_each (const Elf64_Relr, entry, image->packed_relocations) {
        uint64_t word = KW_ONCE(*entry);
        uintptr_t place = word & 1 ? next : image->base + word;
        next = place + (word & 1 ? 63 : 1) * sizeof(word);
        for (uint64_t bits = word & 1 ? word >> 1 : 1; bits; bits >>= 1, place += sizeof(word)) {
            if (bits & 1)
                *(uintptr_t *)writable(relocator, place) += image->base;
        }
    }
}

void kw_loader_relocate(const struct kw_image *image, const char *path, kw_resolver *resolve,
                        const void *context)
{
    char missing[MISSING_SIZE] = "";
    struct relocator relocator = {image, path, resolve, context, missing};
    relocate_packed(&relocator);
    relocate(&relocator, image->relocations);
    relocate(&relocator, image->plt_relocations);
    if (*missing)
        kw_refuse("%s imports %s%swhich a domain doesn't offer", path, missing,
                  strlen(missing) == sizeof(missing) - 1 ? "..., " : "");
    long result = kw_mprotect(image->relro, PROT_READ);
    if (kw_failed(result))
        kw_refuse("can't protect %s: %s", path, kw_error_text(result));
}
