/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/drops.h"

#include "sdk/monitor/lookup/libc.h"

#define GRAIN 1024
#define BUCKETS 16384
#define MOST_SEARCHED (64UL * GRAIN)

KW_PLAIN size_t kw_watched_count;
static KW_PLAIN uint32_t counts[BUCKETS];

void kw_watch_struct(uintptr_t address, int change)
{
    __atomic_add_fetch(&counts[address / GRAIN % BUCKETS], change, __ATOMIC_RELAXED);
    __atomic_add_fetch(&kw_watched_count, change, __ATOMIC_RELAXED);
}

struct kw_range kw_watched_block(void *block)
{
    struct kw_range bytes = {(uintptr_t)block, kw_libc.malloc_usable_size(block)};
    bool may_hold = bytes.size > MOST_SEARCHED;
    for (uintptr_t at = bytes.start & -GRAIN; !may_hold && at < kw_end(bytes); at += GRAIN)
        may_hold = KW_ONCE(counts[at / GRAIN % BUCKETS]);
    return may_hold ? bytes : (struct kw_range){0};
}
