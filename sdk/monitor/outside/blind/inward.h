/* SPDX-License-Identifier: Apache-2.0 */
/* Makes the copies that a blind library gets for a call. */
#ifndef KEYWALL_MONITOR_OUTSIDE_BLIND_INWARD_H
#define KEYWALL_MONITOR_OUTSIDE_BLIND_INWARD_H

#include "sdk/monitor/outside/blind/passage.h"

/* What it gets for a context that isn't null. The program's own comes back in its place. */
#define KW_CONTEXT_TOKEN 0x100

/* Fills in a call that is all zero. Escapes if an argument is an object of an earlier instance. */
void kw_hand_in(struct kw_passage *passage, const struct kw_call *programs,
                struct kw_call *librarys);

#endif
