/* SPDX-License-Identifier: Apache-2.0 */
/* A detour stands in for a function whose calls a profile has something to say about. */
#ifndef KEYWALL_MONITOR_LOOKUP_DETOURS_H
#define KEYWALL_MONITOR_LOOKUP_DETOURS_H

#include "sdk/abi/profile.h"
#include "sdk/monitor/base/state.h"

enum kw_role {
    KW_ROLE_PROTECTED, /* An entry point. The detour is behind the gate, and runs inside. */
    KW_ROLE_CONFINED,  /* An entry point. The detour runs outside, and is the gate. */
    KW_ROLE_BARRED,    /* A function of a confined library that is no entry point. */
    KW_ROLE_CALLBACK,
    KW_ROLE_FREE, /* Its library has gone. */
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
               "layout.h");

extern struct kw_detour kw_detours[KW_MAX_ENTRIES];
extern size_t kw_detour_count;

/* Where the number of an equal callback's detour, plus one, is kept; or else a free place for it,
 * with 0. */
uint16_t *kw_detour_bucket(const struct kw_detour *wanted);

/* The stub of the callback with the same domain, target and rules, or 0. */
uintptr_t kw_detour_find(const struct kw_detour *detour);
/* The detour whose stub this is, or NULL. */
const struct kw_detour *kw_detour_at(uintptr_t stub);

static inline struct kw_detour kw_callback_detour(const struct kw_domain *domain,
                                                  uintptr_t function, const struct kw_rule *rule)
{
    return (struct kw_detour){
        .domain = domain, .target = function, .rules = rule->nested, .role = KW_ROLE_CALLBACK};
}

#endif
