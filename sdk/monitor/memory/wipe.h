/* SPDX-License-Identifier: Apache-2.0 */
#ifndef KEYWALL_MONITOR_MEMORY_WIPE_H
#define KEYWALL_MONITOR_MEMORY_WIPE_H

#include "sdk/monitor/base/string.h"

/* Zeroes anonymous pages, and gives them back to the kernel if it will take them. */
static inline void kw_wipe_pages(struct kw_range pages)
{
    if (kw_failed(kw_syscall(SYS_madvise, pages.start, pages.size, MADV_DONTNEED)))
        memset((void *)pages.start, 0, pages.size);
}

#endif
