/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/report/tally.h"

#include "sdk/abi/profile.h"
#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/lookup/libraries.h"

struct kw_tally *kw_tally;
struct kw_counted kw_counted[KW_MAX_DOMAINS];
KW_PLAIN uint32_t kw_latest_calls[KW_MAX_DOMAINS];
uint16_t *kw_origins[KW_MAX_DOMAINS];

static KW_PLAIN size_t in_use[KW_MAX_DOMAINS];
static KW_PLAIN bool listed[KW_MAX_DOMAINS][KW_MAX_ENTRIES];

void kw_tally_loaded(const struct kw_domain *domain, size_t data_size)
{
    if (kw_tally)
        kw_tally->domains[domain->number].data_size = kw_max(data_size, 1);
}

void kw_tally_other(const char *soname)
{
    if (!kw_tally)
        return;
    __u64 at = __atomic_fetch_add(&kw_tally->other_count, 1, __ATOMIC_RELAXED);
    if (at < KW_TALLY_OTHERS)
        kw_copy_text(kw_tally->others[at], KW_NAME_SIZE, soname);
}

void kw_tally_key_file(const char *path)
{
    size_t count = kw_min(KW_ONCE(kw_tally->key_file_count), KW_TALLY_KEY_FILES);
    size_t size = strlen(path) + 1;
    if (size > sizeof(*kw_tally->key_files))
        return;
    for (size_t i = 0; i < count; i++) {
        if (memcmp(kw_tally->key_files[i], path, size) == 0)
            return;
    }
    __u64 at = __atomic_fetch_add(&kw_tally->key_file_count, 1, __ATOMIC_RELAXED);
    if (at < KW_TALLY_KEY_FILES)
        memcpy(kw_tally->key_files[at], path, size);
}

void kw_tally_discount(const struct kw_domain *domain)
{
    if (kw_tally)
        __atomic_sub_fetch(&kw_tally->domains[domain->number].calls, 1, __ATOMIC_RELAXED);
}

static uint16_t *origin_of(const struct kw_domain *domain, uintptr_t address)
{
    return &kw_origins[domain->number][(address - domain->heap.start) / KW_GRAIN];
}

void kw_tally_allocated(const struct kw_domain *domain, const void *block, size_t size)
{
    const struct kw_slot *slot = kw_slot_at(domain, kw_stack_pointer());
    uint16_t *origin = origin_of(domain, (uintptr_t)block);
    for (size_t i = 0; i < size / KW_GRAIN; i++)
        origin[i] = slot ? slot->selector % KW_MAX_ENTRIES + 1 : 0;
    __u64 *peak = &kw_tally->domains[domain->number].peak_heap;
    *peak = kw_max(*peak, __atomic_add_fetch(&in_use[domain->number], size, __ATOMIC_RELAXED));
}

void kw_tally_freed(const struct kw_domain *domain, size_t size)
{
    __atomic_sub_fetch(&in_use[domain->number], size, __ATOMIC_RELAXED);
}

static bool list_allocator(const struct kw_domain *domain, uintptr_t address)
{
    struct kw_domain_tally *tally = &kw_tally->domains[domain->number];
    size_t origin = kw_contains(domain->heap, address) ? *origin_of(domain, address) : 0;
    if (!origin || origin > KW_MAX_ENTRIES)
        return false;
    if (listed[domain->number][origin - 1])
        return true;
    char copy[KW_PAGE];
    /*
     * A profile can't name a function that has no symbol. If the first write follows a call of one,
     * that has likely cut the block from a pool, which any other call may refill.
     */
    size_t latest = kw_latest_calls[domain->number] % KW_MAX_ENTRIES;
    const char *name = kw_is_handed_out(domain, origin - 1) || kw_is_handed_out(domain, latest)
                           ? KW_EVERY_FUNCTION
                           : kw_entry_name(domain, origin - 1, copy);
    if (!name || strlen(name) >= KW_TALLY_NAME_SIZE)
        return false;
    __u64 at = __atomic_fetch_add(&tally->allocator_count, 1, __ATOMIC_RELAXED);
    if (at >= KW_TALLY_ALLOCATORS)
        return false;
    kw_copy_text(tally->allocators[at], KW_TALLY_NAME_SIZE, name);
    return listed[domain->number][origin - 1] = true;
}

bool kw_tally_violation(const struct kw_violation *violation)
{
    if (!kw_tally)
        return false;
    __atomic_or_fetch(&kw_tally->causes, 1UL << violation->cause, __ATOMIC_RELAXED);
    if (!violation->domain)
        return true;
    struct kw_domain_tally *tally = &kw_tally->domains[violation->domain->number];
    if (violation->cause == KW_CAUSE_READ)
        tally->reads++;
    if (violation->cause == KW_CAUSE_WRITE) {
        tally->writes++;
        tally->stray_writes += !list_allocator(violation->domain, violation->address);
    }
    return true;
}
