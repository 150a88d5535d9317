/* SPDX-License-Identifier: Apache-2.0 */
/* Putting an unmodified library in a domain. */
#ifndef KEYWALL_MONITOR_PROTECT_H
#define KEYWALL_MONITOR_PROTECT_H

#include "sdk/abi/report.h"
#include "sdk/monitor/code/objects.h"

/* Marks an entry that holds an IFUNC's resolver. The address is not canonical, so a call faults. */
#define KW_UNRESOLVED (1UL << 63)

struct kw_library {
    const struct kw_object *object; /* NULL while the record is free. */
    const struct kw_domain *domain;
    bool enclosed; /* Its data is in the domain. */
    /* What ld.so is shown in place of the library's constructors and destructors. */
    Elf64_Dyn init;
    Elf64_Dyn fini;
    /* Gates to kw_construct() and kw_destruct(). */
    void (*construct)(const struct kw_library *, int, char **, char **);
    void (*destruct)(const struct kw_library *);
} __attribute__((aligned(16)));

static inline bool kw_holds_libraries(const struct kw_domain *domain)
{
    return domain->rule->kind == KW_KIND_PROTECT || domain->rule->kind == KW_KIND_CONFINE;
}

/* For the monitor's operations. Failing to protect a library ends the process. */

/* If the grant names the object: gates its functions, and gives it the domain's heap. */
void kw_protect_opened(struct kw_object *object, bool main_namespace);
/* After relocation and before its constructors: moves its data into the domain. */
long kw_protect_relocated(const struct kw_object *object);
void kw_protect_closed(const struct kw_object *object);
void kw_protect_refuse_codeless(const char *path);
/* A stub that calls the function inside the domain. */
long kw_gate_for(const struct kw_domain *domain, uintptr_t function);
void kw_protect_count(const struct kw_domain *domain, struct kw_enrolled_domain *enrolled);

/* These work with any rights. */
bool kw_protected_data_overlaps(struct kw_range range);
const struct kw_domain *kw_protected_data_owner(uintptr_t address, const char **library);
/* The symbol that leads to a protect domain's entry, or NULL. */
const char *kw_entry_name(const struct kw_domain *domain, size_t entry);
const char *kw_protected_library_name(const struct kw_domain *domain);

#endif
