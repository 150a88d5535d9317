/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A signal that interrupts a strand is handled with the program's thread pointer, and with the
 * fence down. A tight fence would stop rt_sigreturn too, so the thread then goes back by way of a
 * gate.
 */
#ifndef KEYWALL_MONITOR_CORE_SIGNALS_STRANDS_H
#define KEYWALL_MONITOR_CORE_SIGNALS_STRANDS_H

#include "sdk/monitor/core/signals/confined.h"
#include "sdk/monitor/lookup/threads.h"

/* Before anything else. Nothing of the setting is set if the thread was in no strand. */
void kw_strand_interrupted(struct kw_frame *frame, struct kw_thread *thread,
                           struct kw_setting *setting);
/* After all else, if the setting has a thread pointer. */
void kw_strand_resumed(struct kw_frame *frame, const struct kw_thread *thread,
                       const struct kw_setting *setting);

#endif
