/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Runs of whole units, and giving free ones back to the kernel. Callers hold the heap's lock.
 *
 * A run that has been used is dirty until a purge makes it clean: zero, and not resident. Free
 * neighbours of the same kind merge.
 */
#ifndef KEYWALL_MONITOR_MEMORY_RUNS_H
#define KEYWALL_MONITOR_MEMORY_RUNS_H

#include "sdk/monitor/memory/units.h"

struct kw_run {
    uint32_t first;
    uint32_t length; /* 0 if there is no run. */
};

/* The run's tags are all 0. *clean tells whether its bytes are. */
struct kw_run kw_run_take(const struct kw_domain *domain, uint32_t length, bool *clean);
/* Takes exactly these units, which follow a run that is in use, if they are free. */
bool kw_run_take_at(const struct kw_domain *domain, struct kw_run run);
/* All its tags but the first are 0. */
void kw_run_give(const struct kw_domain *domain, struct kw_run run);

/* Whether more is dirty than the heap may keep. */
bool kw_runs_need_purge(const struct kw_domain *domain);
/* Huge pages stay whole unless it is "thorough", after which all free neighbours have merged. */
void kw_runs_purge(const struct kw_domain *domain, bool thorough);

#endif
