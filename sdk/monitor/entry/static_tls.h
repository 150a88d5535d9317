/* SPDX-License-Identifier: Apache-2.0 */
/*
 * With an auditor, ld.so fixes the size of static TLS before it has seen the program's libraries,
 * and leaves them only the room that a tunable names.
 */
#ifndef KEYWALL_MONITOR_ENTRY_STATIC_TLS_H
#define KEYWALL_MONITOR_ENTRY_STATIC_TLS_H

#include "sdk/monitor/base/sys.h"

/*
 * For each library that the program starts with. If they no longer fit, starts the program again
 * with more room. None of its code has run yet.
 */
void kw_make_room_for_tls(size_t size);

#endif
