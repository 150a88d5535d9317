/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A domain's memory. One range of addresses, the arena, holds in this order: the stacks, the slots,
 * the entry table, the control block and the heap. Pages are mapped as they are needed.
 *
 * On the mprotect back end each separate range costs two system calls a crossing. A strict domain
 * has no stack arguments to catch, so there the stacks go in reverse and the first meets the slots.
 */
#ifndef KEYWALL_MONITOR_BASE_DOMAIN_H
#define KEYWALL_MONITOR_BASE_DOMAIN_H

#include "sdk/monitor/base/heap_state.h"
#include "sdk/monitor/base/state.h"
#include "sdk/monitor/base/strict_state.h"

#define KW_MAX_DATA_RANGES 32

/* One stack of a domain. A call claims a slot on entry and frees it on return. */
struct kw_slot {
    uint32_t state;
    uint32_t idle;       /* What "state" becomes on return. */
    uintptr_t caller_sp; /* Points at the caller's return address. */
    uintptr_t caller_rbx;
    uintptr_t top; /* The stack pointer for the call; stack arguments start here. */
    uintptr_t suspended_sp;
    uint32_t caller_mxcsr;
    uint32_t selector; /* Of the call into a protect domain that holds the slot. */
    struct kw_cache cache;
    struct kw_strict_slot strict;
} __attribute__((aligned(1 << KW_SLOT_SHIFT)));

struct kw_control {
    uintptr_t extent; /* Usable memory runs from the slots to here. */
    uint32_t slots_made;
    uint32_t entries_made;
    struct kw_range data[KW_MAX_DATA_RANGES]; /* Of libraries. Unused ones are empty. */
    uint64_t holds; /* Of a strict domain. Only whoever set "changing" may touch it. */
    bool changing;
    struct kw_strict_control strict;
    struct kw_heap heap;
};

static inline uintptr_t kw_stack_pointer(void)
{
    uintptr_t sp;
    __asm__("mov %%rsp, %0" : "=r"(sp));
    return sp;
}

/* XORed with a slot's number to give its stack's, and back. */
static inline size_t kw_slot_flip(const struct kw_domain *domain)
{
    return domain->flipped ? domain->slot_mask >> KW_SLOT_SHIFT : 0;
}

/* The slot whose stack holds the address, or NULL. */
static inline struct kw_slot *kw_slot_at(const struct kw_domain *domain, uintptr_t address)
{
    if (!kw_contains(domain->stacks, address))
        return NULL;
    return &domain->slots[(address - domain->stacks.start) >> domain->stack_shift ^
                          kw_slot_flip(domain)];
}

static inline bool kw_is_strict(const struct kw_domain *domain)
{
    return domain->rule->kind == KW_KIND_SDK || domain->rule->kind == KW_KIND_TLS_KEYS;
}

static inline bool kw_is_confined(const struct kw_domain *domain)
{
    return domain && domain->rule && domain->rule->kind == KW_KIND_CONFINE;
}

/* "reads: lent": it can't read the program's memory. */
static inline bool kw_is_blind(const struct kw_domain *domain)
{
    return kw_is_confined(domain) && (domain->rule->flags & KW_DOMAIN_BLIND);
}

static inline bool kw_holds_libraries(const struct kw_domain *domain)
{
    return domain->rule->kind == KW_KIND_PROTECT || domain->rule->kind == KW_KIND_CONFINE;
}

/* An sdk domain for which no key was left stays empty, and every request for it fails. */
static inline bool kw_is_keyless(const struct kw_domain *domain)
{
    return kw_fixed.back_end.thread_rights && !domain->pkey;
}

/* Marks an entry that holds an IFUNC's resolver. The address is not canonical, so a call faults. */
#define KW_UNRESOLVED (1UL << 63)

/* The monitor's entry table, and beside it what gates/pku_visit.S needs. */
struct kw_monitor_table {
    uintptr_t dispatch;
    uintptr_t ticket;
    uint64_t secret;
};
_Static_assert(offsetof(struct kw_monitor_table, ticket) == KW_TABLE_TICKET &&
                   offsetof(struct kw_monitor_table, secret) == KW_TABLE_SECRET,
               "layout.h");

#endif
