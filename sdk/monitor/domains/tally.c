/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/domains/tally.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/domains/protect.h"
#include "sdk/monitor/process/grant.h"

#include <fcntl.h>

#define GRAIN 16

struct kw_tally *kw_tally;

/* For kw_counting_gate: each domain's counter, and its true gate. */
struct {
    __u64 *calls;
    uintptr_t gate;
} kw_counted[KW_MAX_DOMAINS];
extern char kw_counting_gate[];

/* For each grain of a heap: the number of the entry that allocated it, plus one. */
static uint16_t *origins[KW_MAX_DOMAINS];
static KW_PLAIN size_t in_use[KW_MAX_DOMAINS];
static KW_PLAIN bool listed[KW_MAX_DOMAINS][KW_MAX_ENTRIES];

static long must(long result)
{
    if (kw_failed(result))
        kw_refuse("can't keep the counts for keywall learn: %s", kw_error_text(result));
    return result;
}

void kw_tally_start_up(void)
{
    if (!kw_fixed.grant->tally_file.count)
        return;
    long file = must(kw_syscall(SYS_openat, AT_FDCWD, kw_strings_first(kw_fixed.grant->tally_file),
                                O_RDWR | O_CLOEXEC));
    kw_tally = (struct kw_tally *)must(
        kw_syscall(SYS_mmap, 0, sizeof(*kw_tally), PROT_READ | PROT_WRITE, MAP_SHARED, file));
    kw_syscall(SYS_close, file);
    for (struct kw_domain *domain = kw_fixed.domains; domain->rule; domain++) {
        kw_counted[domain->number].calls = &kw_tally->domains[domain->number].calls;
        kw_counted[domain->number].gate = domain->gate;
        domain->gate = (uintptr_t)kw_counting_gate;
        origins[domain->number] = (uint16_t *)must(
            kw_map_anonymous(domain->heap.size / GRAIN * sizeof(uint16_t), PROT_READ | PROT_WRITE));
    }
}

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

void kw_tally_discount(const struct kw_domain *domain)
{
    if (kw_tally)
        __atomic_sub_fetch(&kw_tally->domains[domain->number].calls, 1, __ATOMIC_RELAXED);
}

static uint16_t *origin_of(const struct kw_domain *domain, uintptr_t address)
{
    return &origins[domain->number][(address - domain->heap.start) / GRAIN];
}

void kw_tally_allocated(const struct kw_domain *domain, const void *block)
{
    const struct kw_slot *slot = kw_slot_at(domain, kw_stack_pointer());
    size_t size = kw_heap_block_size(domain, block);
    uint16_t *origin = origin_of(domain, (uintptr_t)block);
    for (size_t i = 0; i < size / GRAIN; i++)
        origin[i] = slot ? slot->selector % KW_MAX_ENTRIES + 1 : 0;
    __u64 *peak = &kw_tally->domains[domain->number].peak_heap;
    *peak = kw_max(*peak, __atomic_add_fetch(&in_use[domain->number], size, __ATOMIC_RELAXED));
}

void kw_tally_freed(const struct kw_domain *domain, const void *block)
{
    __atomic_sub_fetch(&in_use[domain->number], kw_heap_block_size(domain, block),
                       __ATOMIC_RELAXED);
}

static bool list_allocator(const struct kw_domain *domain, uintptr_t address)
{
    struct kw_domain_tally *tally = &kw_tally->domains[domain->number];
    size_t origin = kw_contains(domain->heap, address) ? *origin_of(domain, address) : 0;
    if (!origin || origin > KW_MAX_ENTRIES)
        return false;
    if (listed[domain->number][origin - 1])
        return true;
    const char *name = kw_entry_name(domain, origin - 1);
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
