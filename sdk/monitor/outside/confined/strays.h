/* SPDX-License-Identifier: Apache-2.0 */
/* Says which function and which argument are to blame for what a profile doesn't describe. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_STRAYS_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_STRAYS_H

#include "sdk/abi/tally.h"
#include "sdk/monitor/outside/confined/lending.h"

#include <signal.h>

/*
 * Runs as a handler, for a write that no loan covers or a use of a closed copy. The bytes start at
 * si_addr and number si_upper, and si_lower is the code. In audit mode it lends them.
 */
void kw_stray_access(int signal, siginfo_t *info, void *context);
/* The same for bytes that a system call or a stream is to write. */
void kw_stray_write(struct kw_crossing *crossing, struct kw_range bytes, uintptr_t code);

/* Ends the process, with a line that names the function and the item, which may be NULL. */
_Noreturn void kw_reject(const struct kw_lending *lending, const struct kw_item *item,
                         const char *what, const char *remedy);

/* These keep what a later stray may need: a loan that has ended, and in audit mode each call. */
void kw_note_ended(const struct kw_lending *lending, const struct kw_item *item,
                   struct kw_range bytes);
void kw_note_call(const struct kw_lending *lending);

/* For "keywall learn". The argument is the one with that value, or that leads to that text. */
void kw_note_busy(const struct kw_crossing *crossing, uintptr_t start, size_t steps);
void kw_note_finding(const struct kw_crossing *crossing, enum kw_finding_kind kind, uint64_t number,
                     uintptr_t value, const char *text);

#endif
