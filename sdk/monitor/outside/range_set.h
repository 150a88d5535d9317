/* SPDX-License-Identifier: Apache-2.0 */
/* A set of address ranges, in the program's own memory. Only writers need to exclude each other. */
#ifndef KEYWALL_MONITOR_OUTSIDE_RANGE_SET_H
#define KEYWALL_MONITOR_OUTSIDE_RANGE_SET_H

#include "sdk/monitor/lookup/protected.h"

#define KW_MAX_MEMBERS 4096

/* It changes by one word at a time, and is free if "end" is 0. */
struct kw_member {
    uintptr_t start;
    uintptr_t end;
};

struct kw_range_set {
    struct kw_member *table;
    size_t count;
};

/* One that overlaps the range, or NULL. */
struct kw_member *kw_member_in(const struct kw_range_set *set, struct kw_range range);

/* False if there is no room. */
bool kw_add_range(struct kw_range_set *set, struct kw_range range);

/* False if a member had to be split, and there was no room for its upper part. */
bool kw_remove_range(struct kw_range_set *set, struct kw_range range);

#endif
