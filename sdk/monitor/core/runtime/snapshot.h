/* SPDX-License-Identifier: Apache-2.0 */
/* A blind runtime as it was when its library had been loaded, before it saw any input. */
#ifndef KEYWALL_MONITOR_CORE_RUNTIME_SNAPSHOT_H
#define KEYWALL_MONITOR_CORE_RUNTIME_SNAPSHOT_H

#include "sdk/monitor/base/state.h"

/* Freezes its files' mappings. Under "on-violation: fail" it freezes all, and copies them, once. */
long kw_snapshot_take(const struct kw_domain *domain);
bool kw_has_snapshot(const struct kw_domain *domain);

/* Puts the frozen pages back, and wipes the stacks. */
long kw_snapshot_restore(const struct kw_domain *domain);

#endif
