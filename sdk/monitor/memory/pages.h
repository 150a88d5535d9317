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

/* The rest end the process if the pages would pass for the program's. */
long kw_key_pages(struct kw_range range, int protection, int pkey);
/* Makes mapped pages usable under the key, and keeps them out of core files. */
long kw_enclose_pages(struct kw_range range, int pkey);
/* Maps new pages like that. A failure leaves none. */
long kw_map_pages(struct kw_range range, int pkey);
/* The same, and seals them. */
long kw_commit_pages(struct kw_range range, int pkey);
/* Maps a page of lookup/witness.h, and seals it. The caller's rights must open the key. */
long kw_commit_witness(uintptr_t page, int pkey);

/* Makes the mapping permanent, if kw_fixed.sealed. */
long kw_seal(struct kw_range range);
/* 0 if mseal works, or why not. */
long kw_probe_seals(void);

#endif
