/* SPDX-License-Identifier: Apache-2.0 */
/*
 * "return-addresses: shadow": the monitor's side of sdk/abi/shadow.h.
 *
 * Every stack has its shadow in the other half of the address space, so threads, signal stacks and
 * coroutines need no set-up. The shadow's pages are mapped when they are first read. Their key
 * lets anyone read, and only kw_shadow_write write.
 *
 * No check after a WRPKRU could tell a domain from an intruder, so that gate switches no key for
 * code inside a domain. The shadow of a domain's stacks has the domain's own key instead.
 */
#ifndef KEYWALL_MONITOR_LOOKUP_SHADOW_H
#define KEYWALL_MONITOR_LOOKUP_SHADOW_H

#include "sdk/monitor/base/state.h"

static inline uintptr_t kw_shadow_of(uintptr_t address)
{
    return address ^ 1UL << KW_SHADOW_BIT;
}

static inline unsigned kw_shadow_pkey(void)
{
    return (unsigned)__builtin_ctz(kw_fixed.shadow_no_write) / 2;
}

/* The domain whose key the shadow of this stack word has, or NULL for the shadow's own key. */
const struct kw_domain *kw_shadow_owner(uintptr_t word);

/* The shadow is mapped in chunks. Their numbers are a set, by open addressing; 0 is no chunk. */
#define KW_SHADOW_CHUNK (64UL << 10)
#define KW_SHADOW_PLACES (1UL << 18)
extern uint32_t kw_shadow_chunks[KW_SHADOW_PLACES];

/* Where the set has the chunk of this address, or would have it. */
uint32_t *kw_shadow_place(uintptr_t address);
bool kw_overlaps_shadow(struct kw_range range);

/* How many functions of the loaded files use the shadow. */
extern size_t kw_shadow_covered;

#endif
