/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_REGION_H
#define KEYWALL_REGION_H

#include "include/keywall/region.h"
#include "include/keywall/region.h"
#include "span.h"
#include "uapi/keywall.h"

/* The caller of each function here holds the policy's lock. */

/*
 * Makes a heap for each region of @policy that names a module, or finds the one in force. Refuses
 * to drop or change a region that is in use. Follow it with commit or abort, even if it fails.
 */
int kw_regions_stage(const struct kw_kernel_policy *policy, struct list_head *spans,
		     struct kw_kernel_refusal *refusal);
void kw_regions_abort(void);
/* Spares the spans of the heaps that stay from the coming sweep. */
void kw_regions_keep_spans(bool audit);
/* After the sweep: frees the heaps that went. */
void kw_regions_commit(void);

void kw_regions_describe(struct kw_kernel_key_state *keys);

/* Stays the same while the region has a user. */
const struct kw_span *kw_region_span(const struct kw_region *region);

#endif
