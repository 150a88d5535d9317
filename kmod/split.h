/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_SPLIT_H
#define KEYWALL_SPLIT_H

#include "uapi/keywall.h"

int kw_split_add_hooks(void);
int kw_split_test_hooks(void);

/* Once this returns, no process gets one of @pkeys, and kw_split_holders() misses none. */
void kw_split_reserve(u16 pkeys);

/* Counts the processes that hold one of @pkeys, and describes the first @capacity. */
unsigned int kw_split_holders(u16 pkeys, struct kw_kernel_holder *holders, unsigned int capacity);

#endif
