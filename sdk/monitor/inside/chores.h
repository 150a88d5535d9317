/* SPDX-License-Identifier: Apache-2.0 */
/* Small jobs that code outside has done inside a library's domain, with that domain's rights. */
#ifndef KEYWALL_MONITOR_INSIDE_CHORES_H
#define KEYWALL_MONITOR_INSIDE_CHORES_H

#include "sdk/monitor/base/sys.h"

enum kw_chore {
    KW_CHORE_ABANDON,   /* slot: frees a stack whose callback will never return */
    KW_CHORE_TAKE_BACK, /* address, size */
    KW_CHORE_FREE,      /* block */
    KW_CHORE_RESIZE,    /* block, size: returns the block, or 0 */
    /* Only for a confined library, whose memory is no secret. */
    KW_CHORE_FILL, /* a struct kw_filling: returns the block, or 0 */
};

/* In its block, a copy has a margin on each side, which shows a write that went astray. */
#define KW_MARGIN 16UL
#define KW_MARGIN_BYTE 0xa7
/*
 * A copy's address has its original's last byte. So it is aligned alike, and a bool that shares a
 * register with the rest of such an address stays the same when the address is translated.
 */
#define KW_COPY_PERIOD 256UL
#define KW_COPY_OVERHEAD (2 * KW_MARGIN + KW_COPY_PERIOD)

struct kw_filling {
    struct kw_range original;
    const void *bytes; /* NULL leaves the copy's bytes as they are. */
    uintptr_t block;   /* 0 asks for a new one. */
};

static inline uintptr_t kw_copy_in_block(uintptr_t block, uintptr_t original)
{
    return block + KW_MARGIN + (original - block - KW_MARGIN) % KW_COPY_PERIOD;
}

uintptr_t kw_do_chore(enum kw_chore chore, uintptr_t a, uintptr_t b);

#endif
