/* SPDX-License-Identifier: Apache-2.0 */
/* Putting an unmodified library in a domain. Failing to protect one ends the process. */
#ifndef KEYWALL_MONITOR_CORE_DOMAINS_PROTECT_H
#define KEYWALL_MONITOR_CORE_DOMAINS_PROTECT_H

#include "sdk/monitor/core/rebind.h"
#include "sdk/monitor/lookup/objects.h"

/* If the grant names the object: gates its functions, and gives it the domain's heap. */
void kw_protect_opened(struct kw_object *object, const char *path, struct kw_rebinder *rebinder,
                       bool main_namespace);
void kw_protect_closed(const struct kw_object *object);
void kw_protect_refuse_codeless(const char *path);

#endif
