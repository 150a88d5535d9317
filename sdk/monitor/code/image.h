/* SPDX-License-Identifier: Apache-2.0 */
/* Where the parts of a mapped ELF file are, as read from the file rather than from ld.so. */
#ifndef KEYWALL_MONITOR_IMAGE_H
#define KEYWALL_MONITOR_IMAGE_H

#include "sdk/inspect/elf.h"
#include "sdk/monitor/state.h"

#define KW_LIBC_SONAME "libc.so.6"
#define KW_LOADER_SONAME "ld-linux-x86-64.so.2"

/* Run-time addresses. Each range lies in "span", or is empty. */
struct kw_image {
    uintptr_t base;
    struct kw_range span;
    struct kw_range code;  /* The last executable segment. */
    struct kw_range relro; /* Whole pages. */
    struct kw_range data;  /* The whole pages that stay writable after relocation. */
    struct kw_range dynamic;
    struct kw_range symbols;
    struct kw_range strings;
    struct kw_range gnu_hash;
    struct kw_range relocations;
    struct kw_range plt_relocations;
    struct kw_range init_array;
    struct kw_range fini_array;
    uintptr_t init;
    uintptr_t fini;
    uint32_t soname;
    uint32_t symbols_flags; /* The PF_ flags of the symbols' segment. */
    bool scattered_data;    /* There is writable data outside "data". */
};

void kw_image_describe(struct kw_image *image, const struct kw_elf *elf, uintptr_t base);

/* Empty if it has none. */
const char *kw_elf_soname(const struct kw_elf *elf);

/* The rest need the image to be mapped. */
const char *kw_image_soname(const struct kw_image *image);
const char *kw_symbol_name(const struct kw_image *image, const Elf64_Sym *symbol);
/* The definition of the name that follows "after", which may be NULL. Versions are ignored. */
Elf64_Sym *kw_image_next(const struct kw_image *image, const char *name, Elf64_Sym *after);
/* The address of a function that the image defines, or 0. */
uintptr_t kw_image_find(const struct kw_image *image, const char *name);

#define kw_each(type, item, range)                                                                 \
    for (__typeof__(type) *item = (type *)(range).start; (uintptr_t)((item) + 1) <= kw_end(range); \
         (item)++)

#endif
