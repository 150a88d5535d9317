/* SPDX-License-Identifier: Apache-2.0 */
/* Small jobs that code outside has done inside a library's domain, with that domain's rights. */
#ifndef KEYWALL_MONITOR_CHORES_H
#define KEYWALL_MONITOR_CHORES_H

#include "sdk/monitor/state.h"

enum kw_chore {
    KW_CHORE_ABANDON,   /* slot: frees a stack whose callback will never return */
    KW_CHORE_TAKE_BACK, /* address, size */
    KW_CHORE_FREE,      /* block */
    KW_CHORE_RESIZE,    /* block, size: returns the block, or 0 */
    /* Only for a confined library, whose memory is no secret. */
    KW_CHORE_DUPLICATE, /* bytes, their size, the block's size: returns a new block, or 0 */
    KW_CHORE_COPY,      /* to, from, size */
};

uintptr_t kw_chore(const struct kw_domain *domain, enum kw_chore chore, uintptr_t a, uintptr_t b,
                   uintptr_t c);

/* The part inside, and for the monitor's operations the gate to it in a protect domain. */
uintptr_t kw_do_chore(enum kw_chore chore, uintptr_t a, uintptr_t b, uintptr_t c);
void kw_chores_use_gate(const struct kw_domain *domain, uintptr_t gate);

/* Stand in for libc's, since a block that a library allocated may be freed anywhere. */
void kw_free_anywhere(void *block);
void *kw_realloc_anywhere(void *block, size_t size);

#endif
