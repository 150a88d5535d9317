/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/returns/pages.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/lookup/protected.h"
#include "sdk/monitor/lookup/shadow.h"
#include "sdk/monitor/memory/pages.h"
#include "sdk/monitor/report/report.h"

/* The process that is mapping a chunk, and that chunk once its addresses are ours. */
static long mapper;
static struct kw_range claimed;
static size_t chunk_count;

/* The stack words that share a chunk with this one. No chunk straddles the end of an arena. */
static struct kw_range words_around(uintptr_t word)
{
    uintptr_t start = word & -KW_SHADOW_CHUNK;
    uintptr_t end = start + KW_SHADOW_CHUNK;
    kw_each_domain (domain) {
        const uintptr_t edges[] = {domain->arena.start, kw_page_up(kw_end(domain->arena))};
        for (size_t i = 0; i < KW_COUNT(edges); i++) {
            if (edges[i] <= word)
                start = kw_max(start, edges[i]);
            else
                end = kw_min(end, edges[i]);
        }
    }
    return kw_between(start, end);
}

static long commit(struct kw_range chunk)
{
    const struct kw_domain *owner = kw_shadow_owner(kw_shadow_of(chunk.start));
    kw_syscall(SYS_madvise, chunk.start, chunk.size, MADV_NOHUGEPAGE);
    long result = owner ? kw_syscall(SYS_madvise, chunk.start, chunk.size, MADV_DONTDUMP) : 0;
    if (!kw_failed(result))
        result = kw_key_pages(chunk, PROT_READ | PROT_WRITE,
                              owner ? owner->pkey : (int)kw_shadow_pkey());
    return kw_failed(result) ? result : kw_seal(chunk);
}

/* A child of a fork takes over from the thread that it has lost, and finishes its work. */
static void lock(void)
{
    long pid = kw_syscall(SYS_getpid);
    while (__atomic_exchange_n(&mapper, pid, __ATOMIC_ACQUIRE) == pid)
        kw_syscall(SYS_sched_yield, 0);
    if (claimed.size)
        commit(claimed);
}

static void unlock(void)
{
    claimed.size = 0;
    __atomic_store_n(&mapper, 0, __ATOMIC_RELEASE);
}

/* Where an arena ends, two ranges share a number, and the second finds it in the set. */
static long map_chunk(struct kw_range chunk)
{
    uint32_t *place = kw_shadow_place(chunk.start);
    if (!*place && !kw_is_outside(chunk))
        return -EEXIST;
    if (!*place && chunk_count == KW_SHADOW_PLACES / 2)
        return -ENOMEM;
    long result = kw_map_at(chunk, PROT_NONE);
    /* Another thread came first. */
    if (result == -EEXIST && *place)
        return 0;
    if (kw_failed(result))
        return result;
    chunk_count += !*place;
    __atomic_store_n(place, (uint32_t)(chunk.start / KW_SHADOW_CHUNK), __ATOMIC_RELEASE);
    claimed = chunk;
    return commit(chunk);
}

void kw_shadow_map(uintptr_t word)
{
    struct kw_range words = words_around(word);
    struct kw_range chunk = {kw_shadow_of(words.start), words.size};
    lock();
    long result = map_chunk(chunk);
    unlock();
    if (kw_failed(result))
        kw_crash("can't map the shadow stack at 0x%lx: %s", chunk.start,
                 result == -EEXIST ? "the addresses are in use" : kw_error_text(result));
}
