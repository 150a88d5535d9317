/* SPDX-License-Identifier: GPL-2.0 */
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
