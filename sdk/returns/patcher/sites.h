/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Finds the pointer authentication instructions in a loaded arm64 file. Portable and freestanding.
 *
 * Constants share the executable segment, and may look like anything. A word counts as an
 * instruction only inside a function of the unwind tables, and only if that function doesn't load
 * it as a literal. A function signs only if the tables say so too.
 */
#ifndef KEYWALL_RETURNS_SITES_H
#define KEYWALL_RETURNS_SITES_H

#include "sdk/returns/patcher/unwind.h"

#include <elf.h>

enum kw_site_kind {
    KW_SITE_SIGN,       /* PACIASP, PACIBSP */
    KW_SITE_CHECK,      /* AUTIASP, AUTIBSP */
    KW_SITE_SIGN_1716,  /* PACIA1716, PACIB1716 */
    KW_SITE_CHECK_1716, /* AUTIA1716, AUTIB1716: in unwinders */
    KW_SITE_STRIP,      /* XPACLRI */
    KW_SITE_PROCESS,    /* In libc, the SVC of execve, execveat or fork */
    KW_SITE_KINDS,
};

struct kw_site {
    uint32_t *word;
    enum kw_site_kind kind;
};

struct kw_a64_file {
    uintptr_t base;
    const Elf64_Phdr *headers;
    size_t header_count;
    bool is_libc;
};

struct kw_sites {
    struct kw_site *list; /* The caller's, with room for kw_a64_code_words(). */
    size_t count;
    size_t covered; /* Functions that sign. */
};

static inline bool kw_a64_is_code(const Elf64_Phdr *header)
{
    return header->p_type == PT_LOAD && (header->p_flags & (PF_X | PF_R)) == (PF_X | PF_R);
}

size_t kw_a64_code_words(const struct kw_a64_file *file);

/* Lists them by address. False if the tables are damaged; a file without any has no sites. */
bool kw_a64_find_sites(const struct kw_a64_file *file, struct kw_sites *sites);

#endif
