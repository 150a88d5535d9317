/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A filter that the program installs also judges the monitor's and the domains' system calls, and
 * could fake their results. So each filter is changed: what it would not allow there gives EPERM.
 * Nothing that the filter forbids becomes allowed.
 */
#ifndef KEYWALL_MONITOR_CORE_FILTER_H
#define KEYWALL_MONITOR_CORE_FILTER_H

#include "sdk/monitor/base/sys.h"

#include <linux/filter.h>

struct kw_filter {
    struct sock_filter code[BPF_MAXINSNS];
    size_t length; /* At least 1. */
};

/* Calls from "code" get EPERM, but for the one that ends at "passed": that is the program's own. */
struct kw_shielded {
    struct kw_range code;
    uintptr_t passed;
};

/* -EINVAL for a filter that computes its verdict or runs off its end; -ENOMEM for want of room. */
long kw_filter_rewrite(struct kw_filter *filter, struct kw_shielded shielded);

#endif
