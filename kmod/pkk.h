/* SPDX-License-Identifier: GPL-2.0 */
/*
 * PKK makes a region's pages user pages. SMAP stops a stray access, page-table isolation hides them
 * from user mode, and their alias in the direct map is unmapped or read-only. Only a user copy
 * meets the key, which every system call closes first. That misses the writing of a signal frame,
 * the rest of rt_sigreturn, and tasks that were in a call, or io_uring workers, when the policy
 * came.
 */
#ifndef KEYWALL_PKK_H
#define KEYWALL_PKK_H

#include <linux/types.h>

/* NULL if this machine can use PKK; otherwise what it lacks. */
const char *kw_pkk_obstacle(void);

/*
 * Has every system call begin by adding @rights to the caller's PKRU. Can fail only when it goes
 * from none to some.
 */
int kw_pkk_set_closed(u32 rights);

/* Adds them now, on this CPU. */
void kw_pkk_reset(void);

#endif
