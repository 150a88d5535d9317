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
};

uintptr_t kw_do_chore(enum kw_chore chore, uintptr_t a, uintptr_t b);

#endif
