/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/strand_table.h"

#include "sdk/monitor/outside/confined/pages.h"
#include "sdk/monitor/outside/confined/piles.h"

void kw_strand_mark(const struct kw_strand *strand)
{
    *(uint32_t *)(strand->thread_pointer + KW_TCB_STRAND) = (uint32_t)(strand - kw_strands);
    *(uint32_t *)(strand->thread_pointer + KW_TCB_MARK) = strand->domain->number + 1U;
}

struct kw_strand *kw_strand_new(const struct kw_domain *domain, uintptr_t thread_pointer)
{
    for (size_t i = 1; i < KW_MAX_STRANDS; i++) {
        struct kw_strand *strand = &kw_strands[i];
        if (strand->domain || !__sync_bool_compare_and_swap(&strand->domain, NULL, domain))
            continue;
        for (size_t made; (made = KW_ONCE(kw_strands_made)) < i;)
            __sync_bool_compare_and_swap(&kw_strands_made, made, i);
        strand->thread_pointer = thread_pointer;
        strand->number = domain->number;
        strand->is_blind = kw_is_blind(domain);
        kw_strand_mark(strand);
        return strand;
    }
    return NULL;
}

void kw_strand_forget(struct kw_strand *strand)
{
    *strand = (struct kw_strand){.domain = strand->domain};
    __atomic_store_n(&strand->domain, NULL, __ATOMIC_RELEASE);
}

void kw_strands_forget(const struct kw_domain *domain)
{
    struct kw_runtime *runtime = &kw_runtimes[domain->number];
    runtime->nursery = runtime->first_nursery;
    /* A fork may have left it with a thread that is gone. */
    runtime->nursery_lock = (__typeof__(runtime->nursery_lock)){0};
    for (size_t i = 1; i <= KW_ONCE(kw_strands_made); i++) {
        if (kw_strands[i].domain != domain)
            continue;
        kw_piles_free(&kw_strands[i], false);
        if (&kw_strands[i] != runtime->nursery)
            kw_strand_forget(&kw_strands[i]);
    }
}
