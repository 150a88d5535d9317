/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Protection keys don't govern execution, so a pointer to a library's function would run it with
 * the caller's rights. Wherever the library takes a function's address, it gets that of a
 * stub instead, which leads through the gate unless the caller is inside already.
 */
#ifndef KEYWALL_MONITOR_CORE_DOMAINS_POINTERS_H
#define KEYWALL_MONITOR_CORE_DOMAINS_POINTERS_H

#include "sdk/monitor/lookup/libraries.h"

/* Once the library is relocated, and before any of it has run. Gates a confined one's exports too.
 */
void kw_gate_pointers(struct kw_library *library);

#endif
