/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/rebind.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/lookup/entries.h"
#include "sdk/monitor/memory/code.h"

/* Returns whether the table, which lies in the symbols' segment, can now be written. */
static bool begin(struct kw_rebinder *rebinder, struct kw_range table)
{
    if (!rebinder->pages.size) {
        rebinder->pages = kw_between(kw_page_down(table.start), kw_page_up(kw_end(table)));
        rebinder->error = kw_mprotect(rebinder->pages, PROT_READ | PROT_WRITE);
    }
    return !rebinder->error;
}

static void replace(struct kw_rebinder *rebinder, const struct kw_symbol *symbol, Elf64_Sym entry)
{
    if (begin(rebinder, rebinder->image->symbols))
        memcpy((Elf64_Sym *)rebinder->image->symbols.start + symbol->number, &entry, sizeof(entry));
}

void kw_rebind_variable(struct kw_rebinder *rebinder, const struct kw_symbol *symbol,
                        uintptr_t address)
{
    Elf64_Sym entry = symbol->entry;
    entry.st_value = address - rebinder->image->base;
    replace(rebinder, symbol, entry);
}

void kw_rebind_withdraw(struct kw_rebinder *rebinder, const struct kw_symbol *symbol)
{
    replace(rebinder, symbol, (Elf64_Sym){.st_name = symbol->entry.st_name});
}

void kw_rebind(struct kw_rebinder *rebinder, const struct kw_symbol *symbol, uintptr_t function)
{
    const struct kw_image *image = rebinder->image;
    Elf64_Sym entry = symbol->entry;
    entry.st_value = function - image->base;
    entry.st_info = ELF64_ST_INFO(ELF64_ST_BIND(entry.st_info), STT_FUNC);
    /* ld.so binds a hidden, local symbol to the object's own definition, with no search. */
    if (entry.st_shndx == SHN_UNDEF) {
        entry.st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
        entry.st_other = STV_HIDDEN;
        entry.st_shndx = 1;
    }
    replace(rebinder, symbol, entry);
}

static void remember(uintptr_t stand_in, uintptr_t original)
{
    size_t at = 0;
    while (at < KW_COUNT(kw_replacements) - 1 && kw_replacements[at].stand_in &&
           kw_replacements[at].stand_in != stand_in)
        at++;
    kw_replacements[at] = (struct kw_replacement){stand_in, original};
}

void kw_rebind_name(struct kw_rebinder *rebinder, const char *name, uintptr_t function)
{
    for (struct kw_symbol symbol = {0}; kw_image_next(rebinder->image, name, &symbol);) {
        remember(function, rebinder->image->base + symbol.entry.st_value);
        kw_rebind(rebinder, &symbol, function);
    }
}

uintptr_t kw_rebind_default(struct kw_rebinder *rebinder, const char *name, uintptr_t function)
{
    for (struct kw_symbol symbol = {0}; kw_image_next(rebinder->image, name, &symbol);) {
        if (kw_is_old_version(rebinder->image, &symbol))
            continue;
        uintptr_t original = rebinder->image->base + symbol.entry.st_value;
        remember(function, original);
        kw_rebind(rebinder, &symbol, function);
        return original;
    }
    return 0;
}

long kw_show_as_read_only(const struct kw_image *image, uintptr_t header)
{
    struct kw_rebinder rebinder = {.image = image};
    struct kw_range flags = {header + offsetof(Elf64_Phdr, p_flags), sizeof(Elf64_Word)};
    if (begin(&rebinder, flags))
        memcpy((void *)flags.start, &(Elf64_Word){PF_R}, flags.size);
    return kw_rebinder_finish(&rebinder);
}

long kw_rebinder_finish(struct kw_rebinder *rebinder)
{
    const struct kw_image *image = rebinder->image;
    struct kw_range pages = rebinder->pages;
    if (!pages.size || rebinder->error || (image->symbols_flags & PF_W))
        return rebinder->error;
    /* Older linkers put the symbols in the executable segment. */
    if (image->symbols_flags & PF_X)
        return kw_place_code(pages, (const void *)pages.start);
    return kw_mprotect(pages, PROT_READ);
}
