/* SPDX-License-Identifier: Apache-2.0 */
/* Putting an unmodified library in a domain. Failing to protect one ends the process. */
#ifndef KEYWALL_MONITOR_CORE_DOMAINS_PROTECT_H
#define KEYWALL_MONITOR_CORE_DOMAINS_PROTECT_H

#include "sdk/monitor/core/rebind.h"
#include "sdk/monitor/lookup/objects.h"

/* The protect or confine domain that names the file, or NULL. */
const struct kw_domain *kw_domain_naming(const char *soname, const char *path,
                                         struct kw_file_id id);
struct kw_library *kw_library_add(struct kw_object *object, const struct kw_domain *domain);

/* If the grant names the object: gates its functions, and gives it the domain's heap. */
void kw_protect_opened(struct kw_object *object, const char *path, struct kw_rebinder *rebinder,
                       bool main_namespace);
void kw_protect_closed(const struct kw_object *object);
void kw_protect_refuse_codeless(const char *path);

#endif
