/* SPDX-License-Identifier: Apache-2.0 */
/* Having the jobs of inside/chores.h done. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CHORES_H
#define KEYWALL_MONITOR_OUTSIDE_CHORES_H

#include "sdk/monitor/base/state.h"
#include "sdk/monitor/inside/chores.h"

uintptr_t kw_chore(const struct kw_domain *domain, enum kw_chore chore, uintptr_t a, uintptr_t b);

/* Stand in for libc's, since a block that a library allocated may be freed anywhere. */
void kw_free_anywhere(void *block);
void *kw_realloc_anywhere(void *block, size_t size);

#endif
