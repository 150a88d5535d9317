/* SPDX-License-Identifier: Apache-2.0 */
/* The one place where pages get one of Keywall's keys, or are sealed. */
#ifndef KEYWALL_MONITOR_MEMORY_PAGES_H
#define KEYWALL_MONITOR_MEMORY_PAGES_H

#include "sdk/monitor/base/state.h"

/*
 * For the monitor only: tells lookup/protected.h of pages that lie apart from the zone, before
 * they get a key. "name" must last until they are forgotten.
 */
long kw_register_pages(struct kw_range range, const struct kw_domain *owner, const char *name);
void kw_forget_pages(struct kw_range range);

/* Each of these two ends the process if the pages would pass for the program's. */
long kw_key_pages(struct kw_range range, int protection, int pkey);
/* Makes reserved pages of the zone usable under the key, and seals them. */
long kw_commit_pages(struct kw_range range, int pkey);

/* Makes pages that have their key usable, keeps them out of core files, and seals them. */
long kw_make_usable(struct kw_range range);

/* Makes the mapping permanent, if kw_fixed.sealed. */
long kw_seal(struct kw_range range);
/* 0 if mseal works, or why not. */
long kw_probe_seals(void);

#endif
