/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Calls into a tls-keys domain. The hooks let it open a key's file only in a thread that shares its
 * descriptors with no other, so such a call is repeated in a new thread if need be.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_TLS_CALLS_H
#define KEYWALL_MONITOR_OUTSIDE_TLS_CALLS_H

#include "sdk/monitor/base/sys.h"

/* False if the domain has no entry point. */
bool kw_tls_find_entry(const char *domain);
long kw_tls_call(long call, void *request);

#endif
