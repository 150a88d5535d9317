/* SPDX-License-Identifier: Apache-2.0 */
/* Memory of a domain that a callback may write. */
#ifndef KEYWALL_MONITOR_INSIDE_LOANS_H
#define KEYWALL_MONITOR_INSIDE_LOANS_H

#include "sdk/abi/profile.h"
#include "sdk/monitor/base/state.h"

/* Publishes what a function returned. What the program may write goes back after the callback. */
uintptr_t kw_publish_result(const struct kw_domain *domain, const struct kw_rule *rule,
                            uintptr_t pointer, size_t size);

#endif
