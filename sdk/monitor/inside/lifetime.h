/* SPDX-License-Identifier: Apache-2.0 */
/* A protected library's constructors and destructors run inside its domain. */
#ifndef KEYWALL_MONITOR_INSIDE_LIFETIME_H
#define KEYWALL_MONITOR_INSIDE_LIFETIME_H

#include "sdk/monitor/lookup/libraries.h"

void kw_construct(const struct kw_library *library, int count, char **arguments,
                  char **environment);
void kw_destruct(const struct kw_library *library);

#endif
