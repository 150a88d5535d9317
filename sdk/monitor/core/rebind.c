/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/rebind.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/memory/code.h"

static struct kw_range pages_of(const struct kw_image *image)
{
    return kw_between(kw_page_down(image->symbols.start), kw_page_up(kw_end(image->symbols)));
}

void kw_rebind(struct kw_rebinder *rebinder, const struct kw_symbol *symbol, uintptr_t function)
{
    const struct kw_image *image = rebinder->image;
    if (!rebinder->begun)
        rebinder->error = kw_mprotect(pages_of(image), PROT_READ | PROT_WRITE);
    rebinder->begun = true;
    Elf64_Sym entry = symbol->entry;
    entry.st_value = function - image->base;
    entry.st_info = ELF64_ST_INFO(ELF64_ST_BIND(entry.st_info), STT_FUNC);
    /* ld.so binds a hidden, local symbol to the object's own definition, with no search. */
    if (entry.st_shndx == SHN_UNDEF) {
        entry.st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
        entry.st_other = STV_HIDDEN;
        entry.st_shndx = 1;
    }
    if (!rebinder->error)
        memcpy((Elf64_Sym *)image->symbols.start + symbol->number, &entry, sizeof(entry));
}

void kw_rebind_name(struct kw_rebinder *rebinder, const char *name, uintptr_t function)
{
    for (struct kw_symbol symbol = {0}; kw_image_next(rebinder->image, name, &symbol);)
        kw_rebind(rebinder, &symbol, function);
}

long kw_rebinder_finish(struct kw_rebinder *rebinder)
{
    const struct kw_image *image = rebinder->image;
    struct kw_range pages = pages_of(image);
    if (!rebinder->begun || rebinder->error || (image->symbols_flags & PF_W))
        return rebinder->error;
    /* Older linkers put the symbols in the executable segment. */
    if (image->symbols_flags & PF_X)
        return kw_place_code(pages, (const void *)pages.start);
    return kw_mprotect(pages, PROT_READ);
}
