/* SPDX-License-Identifier: Apache-2.0 */
/* Where the parts of a mapped ELF file are, as read from the file rather than from ld.so. */
#ifndef KEYWALL_MONITOR_BASE_IMAGE_H
#define KEYWALL_MONITOR_BASE_IMAGE_H

#include "sdk/inspect/elf.h"
#include "sdk/monitor/base/sys.h"

#include <elf.h>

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
    struct kw_range versions;
    struct kw_range strings;
    struct kw_range buckets; /* These two and first_hashed are the GNU hash table. */
    struct kw_range chains;
    struct kw_range relocations;
    struct kw_range plt_relocations;
    struct kw_range packed_relocations;
    struct kw_range init_array;
    struct kw_range fini_array;
    uintptr_t init;
    uintptr_t fini;
    uint32_t first_hashed;
    uint32_t soname;
    uint32_t symbols_flags; /* The PF_ flags of the symbols' segment. */
    bool scattered_data;    /* There is writable data outside "data". */
};

void kw_image_describe(struct kw_image *image, const struct kw_elf *elf, uintptr_t base);

/* Empty if it has none. */
const char *kw_elf_soname(const struct kw_elf *elf);

/*
 * The rest need the image to be mapped. Other threads can then change its tables at any moment, so
 * these read each value once, and trust no size or index that they find there.
 */

struct kw_symbol {
    size_t number;
    Elf64_Sym entry; /* A copy. */
};

/* Each steps to a later symbol, and returns false past the last. Start with all zeros. */
bool kw_image_step(const struct kw_image *image, struct kw_symbol *symbol);
/* To a definition of the name. Versions are ignored. */
bool kw_image_next(const struct kw_image *image, const char *name, struct kw_symbol *symbol);

/* Whether only programs that were linked long ago get this definition of its name. */
bool kw_is_old_version(const struct kw_image *image, const struct kw_symbol *symbol);

/* The address of a function that the image defines, or 0. */
uintptr_t kw_image_find(const struct kw_image *image, const char *name);

/* "offset" leads into the string table, as st_name and the image's soname do. */
bool kw_image_says(const struct kw_image *image, uint64_t offset, const char *text);
/* Returns "out", which is empty if the string doesn't end within the table or a page. */
const char *kw_image_text(const struct kw_image *image, uint64_t offset, char out[KW_PAGE]);

#define kw_each_symbol(symbol, image)                                                              \
    for (struct kw_symbol symbol = {0}; kw_image_step(image, &(symbol));)

/* Copies out one relocation of a table; false past the last. */
bool kw_relocation(struct kw_range table, size_t number, Elf64_Rela *relocation);

#endif
