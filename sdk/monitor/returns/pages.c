/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/returns/pages.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/operations.h"
#include "sdk/monitor/process/zone.h"
#include "sdk/monitor/report.h"
#include "sdk/monitor/returns/shadow.h"

#define CHUNK (64UL << 10)

/* The process that is mapping a chunk, and that chunk once its addresses are ours. */
static long mapper;
static struct kw_range claimed;

/* A domain that can reach level full runs no covered code of its own, and lends its key to none. */
const struct kw_domain *kw_shadow_owner(uintptr_t word)
{
    kw_each_domain (domain) {
        int kind = domain->rule->kind;
        bool shares_libc = kind == KW_KIND_PROTECT || kind == KW_KIND_CONFINE ||
                           (kind == KW_KIND_SDK && !domain->rule->libraries.count);
        if (shares_libc && domain->pkey && kw_contains(domain->arena, word))
            return domain;
    }
    return NULL;
}

/* The stack words that share a chunk with this one. No chunk straddles the end of an arena. */
static struct kw_range words_around(uintptr_t word)
{
    uintptr_t start = word & -CHUNK;
    uintptr_t end = start + CHUNK;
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
    kw_touch_witness();
    kw_syscall(SYS_madvise, chunk.start, chunk.size, MADV_NOHUGEPAGE);
    long result = owner ? kw_syscall(SYS_madvise, chunk.start, chunk.size, MADV_DONTDUMP) : 0;
    if (!kw_failed(result))
        result = kw_syscall(SYS_pkey_mprotect, chunk.start, chunk.size, PROT_READ | PROT_WRITE,
                            owner ? owner->pkey : kw_shadow_pkey());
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

static long map_chunk(struct kw_range chunk)
{
    long result = -EEXIST;
    if (kw_is_outside(chunk))
        result = kw_syscall(SYS_mmap, chunk.start, chunk.size, PROT_NONE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1);
    if (kw_failed(result))
        return result;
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
    /* Another thread came first. */
    if (result == -EEXIST && kw_is_outside(chunk) && kw_readable(kw_shadow_of(word)))
        return;
    if (kw_failed(result))
        kw_crash("can't map the shadow stack at 0x%lx: %s", chunk.start,
                 result == -EEXIST ? "the addresses are in use" : kw_error_text(result));
}
