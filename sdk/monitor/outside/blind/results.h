/* SPDX-License-Identifier: Apache-2.0 */
/* What a call into a blind library leaves the program with. */
#ifndef KEYWALL_MONITOR_OUTSIDE_BLIND_RESULTS_H
#define KEYWALL_MONITOR_OUTSIDE_BLIND_RESULTS_H

#include "sdk/monitor/outside/blind/passage.h"

/* Copies out and checks all that the library gave. Returns the result, for kw_commit(). */
uintptr_t kw_check_results(struct kw_passage *passage, uintptr_t result);

/* Changes the program's memory, and returns the result that it gets. Nothing here can fail. */
uintptr_t kw_commit(struct kw_passage *passage, uintptr_t result);

/* The result of a call that has failed. False if its profile gives it none. */
bool kw_failure_of(const struct kw_passage *passage, uintptr_t *result);

/* Ends the objects and frees the blocks that the call's arguments give up. Comes after either. */
void kw_end_arguments(struct kw_passage *passage, bool has_failed);

#endif
