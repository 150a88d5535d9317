/* SPDX-License-Identifier: Apache-2.0 */
/* Calling a confined library, which can write only its own domain. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINE_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINE_H

#include "sdk/monitor/base/call.h"
#include "sdk/monitor/base/state.h"

struct kw_copies;

/* The domain that the caller is in, or NULL. It is a violation if that one is confined. */
const struct kw_domain *kw_calling_domain(void);

/* Makes the call inside. "copies" are the crossing's, and may be NULL. */
void kw_confined_enter(const struct kw_domain *domain, struct kw_call *call, uintptr_t target,
                       struct kw_copies *copies);
uintptr_t kw_confined_run(const struct kw_domain *domain, uintptr_t function, uintptr_t a,
                          uintptr_t b, uintptr_t c, uintptr_t d);

/* Frees the stack of a call that will never return. */
void kw_confined_release(const struct kw_domain *domain, size_t slot);

#endif
