/* SPDX-License-Identifier: Apache-2.0 */
/* Making and ending the strands of lookup/runtimes.h, and carrying them through a fork. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_STRANDS_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_STRANDS_H

#include "sdk/monitor/gates/syscalls.h"
#include "sdk/monitor/lookup/runtimes.h"

struct kw_strand *kw_adopt_strand(const struct kw_domain *domain);

/* The one that the calling thread carries. NULL only if the instance has failed. */
static inline struct kw_strand *kw_own_strand(const struct kw_domain *domain)
{
    size_t number = kw_local.strands[domain->number];
    return number ? &kw_strands[number] : kw_adopt_strand(domain);
}

/* For a runtime that is starting: its main thread, and then the strand that makes the others. */
struct kw_strand *kw_first_strand(const struct kw_domain *domain, uintptr_t thread_pointer);
long kw_nursery_start(const struct kw_domain *domain);

/* What the runtime takes for its thread's id. */
static inline int kw_strand_id(const struct kw_strand *strand)
{
    return 0x3ff00000 + (int)(strand - kw_strands);
}

/* These serve the runtime's arch_prctl, clone and KW_SERVICE_REST. */
long kw_strand_move(struct kw_strand *strand, uintptr_t thread_pointer);
long kw_strand_clone(struct kw_strand *parent, const struct kw_syscall_frame *frame);
void kw_strand_rest(struct kw_strand *strand, const struct kw_syscall_frame *frame);

/* The calling thread is about to end. */
void kw_strands_end(void);

/* Forks from within each runtime's own fork, so that its locks and handlers see to the child. */
long kw_fork_with_runtimes(long (*fork)(const long[6]), const long arguments[6]);

#endif
