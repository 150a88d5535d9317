/* SPDX-License-Identifier: Apache-2.0 */
/* The libraries that are in protect and confine domains. */
#ifndef KEYWALL_MONITOR_LOOKUP_LIBRARIES_H
#define KEYWALL_MONITOR_LOOKUP_LIBRARIES_H

#include "sdk/monitor/base/state.h"
#include "sdk/monitor/lookup/objects.h"

#define KW_MAX_LIBRARIES 128
#define KW_POINTER_STUB_SIZE 32

struct kw_library {
    const struct kw_object *object; /* NULL while the record is free. */
    const struct kw_domain *domain;
    struct kw_range pointer_stubs;  /* See core/domains/pointers.h. */
    const uintptr_t *pointer_gates; /* Where each of those stubs leads a caller outside. */
    const uintptr_t *exports;       /* Confined: by symbol, what the program calls it by. */
    bool enclosed;                  /* Its data is in the domain. */
    /* What ld.so is shown in place of the library's constructors and destructors. */
    Elf64_Dyn init;
    Elf64_Dyn fini;
    uintptr_t free; /* What its import of that name is bound to. */
                    /* Gates to kw_construct() and kw_destruct(). */
    void (*construct)(const struct kw_library *, int, char **, char **);
    void (*destruct)(const struct kw_library *);
} __attribute__((aligned(16)));

extern struct kw_library kw_libraries[KW_MAX_LIBRARIES];
extern size_t kw_library_count;

#define kw_each_library(library)                                                                   \
    for (struct kw_library *library = kw_libraries; (library) < kw_libraries + kw_library_count;   \
         (library)++)                                                                              \
        if ((library)->object)

/* For each protect domain, the gate to kw_do_chore(). 0 until it has a library. */
extern uintptr_t kw_chore_gates[KW_MAX_DOMAINS];

/* The entries whose calls allocate from the program's heap, and whether a domain has any. */
extern bool kw_public_entries[KW_MAX_DOMAINS][KW_MAX_ENTRIES];
extern bool kw_has_public[KW_MAX_DOMAINS];

/* The symbol that leads to a protect domain's entry, copied to "out"; or NULL. */
const char *kw_entry_name(const struct kw_domain *domain, size_t entry, char out[KW_PAGE]);
/* Whether a pointer stub leads to that entry. */
bool kw_is_handed_out(const struct kw_domain *domain, size_t entry);
/* The gate behind one of a library's pointer stubs. Any other address stays as it is. */
uintptr_t kw_gate_behind(uintptr_t pointer);

const char *kw_protected_library_name(const struct kw_domain *domain);

#endif
