/* SPDX-License-Identifier: GPL-2.0 */
/* Which of its domains a task is running in. */
#ifndef KEYWALL_BPF_WITNESS_H
#define KEYWALL_BPF_WITNESS_H

#include "bpf/state.h"

static __always_inline struct kw_enrolment *enrolment_of(const struct kw_standing *standing,
                                                         struct task_struct *holder)
{
    if (!standing || standing->stage != KW_STAGE_ENROLLED)
        return NULL;
    return bpf_task_storage_get(&kw_enrolments, holder, NULL, 0);
}

/* True is proof. False proves nothing, since the page may be swapped out. */
static __always_inline bool holds_witness(const struct kw_enrolled_domain *domain)
{
    char byte;

    return domain->witness &&
           bpf_probe_read_user(&byte, sizeof(byte), (const void *)domain->witness) == 0;
}

/*
 * The opposite proof, for hooks that may sleep. Both reads bring the page in. The first ignores
 * keys, so if only the second fails, the task's own rights are what stopped it. On the mprotect
 * back end a closed page stops both.
 */
static __always_inline bool lacks_witness(const struct kw_enrolment *enrolment,
                                          const struct kw_enrolled_domain *domain)
{
    const void *witness = (const void *)domain->witness;
    char byte;

    /* A domain that got no key has no witness, and can't be entered. */
    if (!witness)
        return true;
    if (enrolment->backend == KW_BACKEND_PKU &&
        bpf_copy_from_user_task(&byte, sizeof(byte), witness, current_task(), 0) != 0)
        return false;
    return bpf_copy_from_user(&byte, sizeof(byte), witness) != 0;
}

#endif
