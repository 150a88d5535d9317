/* SPDX-License-Identifier: Apache-2.0 */
#ifndef KEYWALL_TESTS_FUZZ_MONITOR_FILTER_MODEL_H
#define KEYWALL_TESTS_FUZZ_MONITOR_FILTER_MODEL_H

#include "sdk/monitor/core/filter.h"

#include <linux/seccomp.h>

/* Whether seccomp would take the filter. */
bool filter_is_valid(const struct kw_filter *filter);
uint32_t filter_verdict(const struct kw_filter *filter, const struct seccomp_data *call);

/*
 * Rewrites a copy, and compares the two on the call, as made from its own address and from each
 * edge of the shielded code. Returns what kw_filter_rewrite() did.
 */
long filter_check(const struct kw_filter *filter, struct kw_shielded shielded,
                  struct seccomp_data call);

#endif
