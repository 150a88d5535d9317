/* SPDX-License-Identifier: Apache-2.0 */
/* Calling a confined library, which can write only its own domain. */
#ifndef KEYWALL_MONITOR_CONFINE_H
#define KEYWALL_MONITOR_CONFINE_H

#include "sdk/monitor/domains/crossing.h"
#include "sdk/monitor/gates/detours.h"

static inline bool kw_is_confined(const struct kw_domain *domain)
{
    return domain && domain->rule && domain->rule->kind == KW_KIND_CONFINE;
}

/* The confined domain that runs with these rights, or NULL. */
const struct kw_domain *kw_confined_with(uint32_t rights);

/* These run outside. */

/* A call from the program to one of the library's symbols. Returns 0. */
uintptr_t kw_confined_call(const struct kw_detour *detour, struct kw_call *call);
/* Makes the call inside. "blocks" are the crossing's, and may be NULL. */
void kw_confined_enter(const struct kw_domain *domain, struct kw_call *call, uintptr_t target,
                       const uintptr_t *blocks);
uintptr_t kw_confined_run(const struct kw_domain *domain, uintptr_t function, uintptr_t a,
                          uintptr_t b, uintptr_t c, uintptr_t d);
void kw_confined_abandon(const struct kw_crossing *crossing);
/* Called by kw_confined_leave(). Returns the function that takes the rights away again. */
uintptr_t kw_confined_callback(const struct kw_call *held);

/* These run inside; see pku_confine.S. */
void kw_confined_leave(struct kw_call *call);
_Noreturn void kw_confined_jump(const void *buffer, int value);

#endif
