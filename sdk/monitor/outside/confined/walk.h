/* SPDX-License-Identifier: Apache-2.0 */
/* Follows a call's rules through its arguments and their structs, and lists what is to be lent. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_WALK_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_WALK_H

#include "sdk/monitor/outside/confined/lending.h"

/* Small enough to be written in place, and to be looked through for pointers into copies. */
#define KW_SMALL 256

/* Buffers get their copies afterwards. */
void kw_walk_call(struct kw_lending *lending, struct kw_call *call);

/* After a callback, which may have changed any field. What is new is lent in place. */
void kw_walk_again(struct kw_lending *lending);

struct kw_item *kw_add_item(struct kw_lending *lending, struct kw_item item);
#endif
