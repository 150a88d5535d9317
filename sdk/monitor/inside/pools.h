/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A program may give a library an allocator that draws on a pool, and later drop the pool without
 * the library's clean-up call. The library's blocks lie in its domain, and would stay for ever.
 *
 * So the program's allocator is still asked for each block, and its answer, which nobody touches,
 * reserves the domain's. When it hands out the same bytes again, the earlier block is freed:
 * without Keywall it would have been overwritten, so no working program can still need it.
 */
#ifndef KEYWALL_MONITOR_INSIDE_POOLS_H
#define KEYWALL_MONITOR_INSIDE_POOLS_H

#include "sdk/monitor/base/profile.h"

#define KW_POOL_HOOKS (KW_HOOK_ROLES - KW_HOOK_ALLOC)

struct kw_held_hook {
    const struct kw_rule *rule;
    uintptr_t *place;
    uintptr_t value; /* The program's. */
};

/* One struct's allocator, for the length of one call. */
struct kw_pool {
    const struct kw_domain *domain;
    const struct kw_held_hook *hooks[KW_HOOK_ROLES]; /* By enum kw_hook_role. */
};

/*
 * Puts the monitor's hooks into the struct that has these. False, and no change to it, unless they
 * have roles and the program gave an allocator.
 */
bool kw_pool_install(struct kw_pool *pool, const struct kw_domain *domain,
                     const struct kw_held_hook *hooks, size_t count);
/* Leaves those fields null. */
void kw_pool_remove(const struct kw_pool *pool);

#endif
