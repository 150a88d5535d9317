/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Trade between a slot's cache and the spans and runs that all slots share. Each function takes the
 * heap's lock, and so makes two system calls. "cache" is the caller's, or NULL if it has no slot.
 */
#ifndef KEYWALL_MONITOR_MEMORY_DEPOT_H
#define KEYWALL_MONITOR_MEMORY_DEPOT_H

#include "sdk/monitor/memory/cache.h"

/* Returns a block, or NULL, and puts some more in the cache. */
struct kw_block *kw_depot_take(const struct kw_domain *domain, struct kw_cache *cache,
                               size_t class);
/* Returns an allocated large block, or NULL. *clean tells whether its bytes are zero. */
void *kw_depot_take_large(const struct kw_domain *domain, struct kw_cache *cache, uint32_t length,
                          size_t alignment, bool *clean);

/* For a block that the cache has no room for. The cache gives up its larger blocks too. */
void kw_depot_give(const struct kw_domain *domain, struct kw_cache *cache, size_t class,
                   struct kw_block *block);
void kw_depot_give_large(const struct kw_domain *domain, struct kw_cache *cache, struct kw_run run);

/* Changes the length of an allocated large block where it lies, if it can. */
bool kw_depot_resize(const struct kw_domain *domain, struct kw_run run, uint32_t length);
/* Whether the block has come back to its span. */
bool kw_depot_holds(const struct kw_domain *domain, const struct kw_block *block);

#endif
