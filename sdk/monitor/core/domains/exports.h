/* SPDX-License-Identifier: Apache-2.0 */
/* Binding strict domains and libkeywall to the functions of inside/strict/ and outside/link.c. */
#ifndef KEYWALL_MONITOR_CORE_DOMAINS_EXPORTS_H
#define KEYWALL_MONITOR_CORE_DOMAINS_EXPORTS_H

#include "sdk/monitor/core/rebind.h"

/* What a protected library's import is bound to, or 0. */
uintptr_t kw_find_import(const char *name);

/* Rebinds the functions of libkeywall, or of another object that sdk/abi/link.h describes. */
void kw_strict_notice(struct kw_rebinder *rebinder);

#endif
