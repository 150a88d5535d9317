/* SPDX-License-Identifier: Apache-2.0 */
/* Tells cheaply whether a block that the program frees may hold a struct that a library has in use.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_DROPS_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_DROPS_H

#include "sdk/monitor/base/state.h"

extern size_t kw_watched_count;

/* "change" is 1 when the struct comes into use, and -1 when that ends. */
void kw_watch_struct(uintptr_t address, int change);

/* The bytes of the block if so, and else none. */
struct kw_range kw_watched_block(void *block);

#endif
