/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The copies that a confined library writes in place of the program's buffers. Those that overlap
 * share one, and only the bytes that the library changed go back. A checked copy has pages of its
 * own, which are closed after the call, so that a pointer which the library kept faults.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_COPIES_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_COPIES_H

#include "sdk/monitor/outside/confined/lending.h"

/* On each side of an unchecked copy or a twin, to show a write that went astray. */
#define KW_MARGIN 16UL
/*
 * A copy's address has its original's last byte. So it is aligned alike, and a bool that shares a
 * register with the rest of such an address stays the same when the address is translated.
 */
#define KW_COPY_PERIOD 256UL
#define KW_COPY_OVERHEAD (2 * KW_MARGIN + KW_COPY_PERIOD)

/* Fills the margins in a block that has that overhead, and returns the copy's start. */
uintptr_t kw_between_margins(uintptr_t block, struct kw_range original);
void kw_check_margins(const struct kw_lending *lending, const struct kw_item *item,
                      struct kw_range copy);

/* Once the call has been walked: gives each buffer a copy, or lends it in place. */
void kw_copies_make(struct kw_lending *lending, struct kw_call *call);
/* After the twins. "result" is NULL before a callback. */
void kw_copies_give_back(struct kw_lending *lending, const uintptr_t *result);
void kw_copies_load(struct kw_lending *lending);
void kw_copies_end(struct kw_lending *lending);

/* The buffer or twin that the library's pointer leads into, or NULL. */
const struct kw_item *kw_copy_at(const struct kw_lending *lending, uintptr_t pointer);

static inline uintptr_t kw_original_at(const struct kw_item *copy, uintptr_t pointer)
{
    return copy->original.start + (pointer - copy->start);
}

#endif
