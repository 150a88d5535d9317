/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A library may remember where a struct is, so its copy must stay in one place. A twin belongs to
 * an address of the program's, lies in the program's heap, and is never freed.
 */
#ifndef KEYWALL_MONITOR_TWINS_H
#define KEYWALL_MONITOR_TWINS_H

#include "sdk/monitor/state.h"

struct kw_twin {
    struct kw_twin *next;
    const struct kw_domain *domain;
    struct kw_range original;
    uintptr_t block; /* The copy that a confined library can write, once there is one. */
    _Alignas(16) char bytes[];
};

struct kw_twin *kw_twin_of(const struct kw_domain *domain, uintptr_t original, size_t size);

#endif
