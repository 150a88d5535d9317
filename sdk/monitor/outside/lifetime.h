/* SPDX-License-Identifier: Apache-2.0 */
/* ld.so calls these as a protected library's DT_INIT and DT_FINI. See inside/lifetime.h. */
#ifndef KEYWALL_MONITOR_OUTSIDE_LIFETIME_H
#define KEYWALL_MONITOR_OUTSIDE_LIFETIME_H

#include "sdk/monitor/lookup/libraries.h"

void kw_library_init(const struct kw_library *library, int count, char **arguments,
                     char **environment);
void kw_library_fini(const struct kw_library *library);

/* The same for a confined library's facade. */
void kw_facade_init(const struct kw_library *library);
void kw_facade_fini(const struct kw_library *library);
extern bool kw_program_is_exiting;

#endif
