/* SPDX-License-Identifier: Apache-2.0 */
/* A protected library's constructors and destructors run inside its domain. */
#ifndef KEYWALL_MONITOR_LIFETIME_H
#define KEYWALL_MONITOR_LIFETIME_H

#include "sdk/monitor/domains/protect.h"

/* ld.so calls these, as the library's DT_INIT and DT_FINI. */
void kw_library_init(const struct kw_library *library, int count, char **arguments,
                     char **environment);
void kw_library_fini(const struct kw_library *library);

/* Those call these, through the gate. */
void kw_construct(const struct kw_library *library, int count, char **arguments,
                  char **environment);
void kw_destruct(const struct kw_library *library);

#endif
