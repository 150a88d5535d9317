/* SPDX-License-Identifier: Apache-2.0 */
/* The monitor's own calls into a private runtime. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_RUNTIME_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_RUNTIME_H

#include "sdk/abi/runtime.h"
#include "sdk/monitor/base/call.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/outside/confined/pages.h"

void kw_runtime_catch_up(const struct kw_domain *domain);

/* Before a call for the program: the runtime takes on its environment, locale and streams. */
static inline void kw_runtime_refresh(const struct kw_domain *domain)
{
    const struct kw_runtime *runtime = &kw_runtimes[domain->number];
    if (kw_generation &&
        (runtime->followed != kw_generation || runtime->environment != *kw_libc.environment))
        kw_runtime_catch_up(domain);
}

/* Calls a function inside, and lends it nothing. It gives 0 if the instance fails. */
uintptr_t kw_runtime_run(const struct kw_domain *domain, uintptr_t function, uintptr_t a,
                         uintptr_t b);

/* The same, with text for a first argument. */
uintptr_t kw_runtime_tell(const struct kw_domain *domain, uintptr_t function, const char *text,
                          struct kw_call *call);

/* As realloc, but a size of 0 always frees. */
uintptr_t kw_runtime_resize(const struct kw_domain *domain, uintptr_t block, size_t size);

/* One of its libraries' functions, which the profile needs. */
uintptr_t kw_runtime_function(const struct kw_domain *domain, const char *name);

#endif
