/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A domain's memory. One reservation, the arena, holds in this order: the stacks, the slots, the
 * entry table, the control block and the heap. Pages become usable as they are needed.
 *
 * On the mprotect back end each separate range costs two system calls a crossing. A strict domain
 * has no stack arguments to catch, so there the stacks go in reverse and the first meets the slots.
 */
#ifndef KEYWALL_MONITOR_DOMAIN_H
#define KEYWALL_MONITOR_DOMAIN_H

#include "sdk/monitor/domains/heap.h"
#include "sdk/monitor/sdk/control.h"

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

/* The domain, or the monitor, whose stacks hold the address, or NULL. */
const struct kw_domain *kw_stack_owner(uintptr_t address);

/* A share of the address space that the monitor may reserve, given RLIMIT_AS. */
size_t kw_address_budget(void);

/* At start. Each refuses to run the program if it fails. */
void kw_domain_create(struct kw_domain *domain);
void kw_domain_create_monitor(struct kw_domain *monitor, uintptr_t dispatch);

/* The rest need the domain to be open. */

/* Makes the heap usable up to "end". */
bool kw_domain_grow(const struct kw_domain *domain, uintptr_t end);
/* Returns a new free slot, or NULL at the limit. Callers exclude one another. */
struct kw_slot *kw_domain_add_slot(const struct kw_domain *domain);
/* The usable part of a slot's stack. */
struct kw_range kw_slot_stack(const struct kw_domain *domain, const struct kw_slot *slot);
/* Opens the page above the slot's stack arguments, and fills it for the call under way. */
bool kw_slot_widen(struct kw_slot *slot);
/* Copies the caller's stack arguments, as far as the caller's stack goes. */
void kw_slot_copy_arguments(const struct kw_slot *slot);
/* Moves a library's data into the domain, or forgets it before it is unmapped. */
long kw_domain_add_data(const struct kw_domain *domain, struct kw_range data);
void kw_domain_drop_data(const struct kw_domain *domain, struct kw_range data);

/* Lets an operation of the monitor work on the domain's memory. */
void kw_domain_borrow(const struct kw_domain *domain);
void kw_domain_return(const struct kw_domain *domain);

uintptr_t kw_domain_witness(const struct kw_domain *domain);
/* The hooks can read only a resident page: call this before a system call that they vet. */
void kw_touch_witness(void);

#endif
