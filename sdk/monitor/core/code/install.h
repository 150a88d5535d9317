/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Makes an ELF file's code executable, rewritten where it has to be. For the monitor only.
 *
 * Only pages with a change, and short gaps between them, go into a frozen copy; the rest of a file
 * that only root can write stays shared. Any other file is copied whole, and must fit under ulimit
 * -f. No mprotect makes a page executable, so this works under MemoryDenyWriteExecute. A site that
 * can't be made safe is refused: hardware breakpoints are no way out, because Debian denies
 * perf_event_open to services, and a program can close the descriptor.
 */
#ifndef KEYWALL_MONITOR_CORE_CODE_INSTALL_H
#define KEYWALL_MONITOR_CORE_CODE_INSTALL_H

#include "sdk/monitor/core/code/source.h"

struct kw_placement {
    uintptr_t base;
    /* Only this part of the file's code, or all of it if NULL. */
    const struct kw_code_range *only;
    /* The kernel mapped it executable already, so pages that need no change can stay. */
    bool by_kernel;
    /* Set to the pages near the file that hold its trampolines, if it has any. */
    struct kw_range trampolines;
};

/* A file that can't be made safe is reported, and gives -EACCES. */
long kw_install(const struct kw_source *source, struct kw_placement *placement);

/* Closed pages within a 32-bit displacement of all of the span. */
long kw_reserve_near(struct kw_range span, size_t size);

#endif
