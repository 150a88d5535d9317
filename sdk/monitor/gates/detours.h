/* SPDX-License-Identifier: Apache-2.0 */
/* A detour stands in for a function whose calls a profile has something to say about. */
#ifndef KEYWALL_MONITOR_DETOURS_H
#define KEYWALL_MONITOR_DETOURS_H

#include "sdk/monitor/domains/profile.h"

enum kw_role {
    KW_ROLE_PROTECTED, /* An entry point. The detour is behind the gate, and runs inside. */
    KW_ROLE_CONFINED,  /* An entry point. The detour runs outside, and is the gate. */
    KW_ROLE_BARRED,    /* A function of a confined library that is no entry point. */
    KW_ROLE_CALLBACK,
};

/* In a selector: the callback has left its domain. The slot that waits is in the upper half. */
#define KW_CALLED_OUT (1U << 31)

struct kw_detour {
    const struct kw_domain *domain;
    uintptr_t target;
    /* If set: a call whose first argument is null or lies between these needs no rules. */
    uintptr_t plain_start, plain_end;
    uintptr_t measurer; /* Gives the size of what the target returns. */
    const char *name;
    struct kw_rules rules;
    const struct kw_rule *only; /* Of a protected function that has just one rule. */
    enum kw_role role;
};

_Static_assert(offsetof(struct kw_detour, target) == KW_DETOUR_TARGET &&
                   offsetof(struct kw_detour, plain_start) == KW_DETOUR_PLAIN &&
                   sizeof(struct kw_detour) == KW_DETOUR_SIZE,
               "call.S");

/* For the monitor's operations. Returns the detour's stub; an equal detour gets the same. */
long kw_detour_add(const struct kw_detour *detour);
/* Makes the stubs of all that were added. */
long kw_detours_finish(void);

/* The rest work with any rights. */

/* The stub of the detour with the same domain, target, rules and role, or 0. */
uintptr_t kw_detour_find(const struct kw_detour *detour);
/* The detour whose stub this is, or NULL. */
const struct kw_detour *kw_detour_at(uintptr_t stub);
const struct kw_detour *kw_detour_selected(uint64_t selector);

/* Called by kw_call_hold. Returns where to jump with the call, or 0 if it has its results. */
uintptr_t kw_detoured(struct kw_call *call);

#endif
