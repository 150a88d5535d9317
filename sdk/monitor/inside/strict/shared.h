/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Memory that a domain shares with its namesakes in other processes, through a file.
 *
 * An unrelated task that gets a dead holder's thread id before anyone has tried the lock keeps the
 * others waiting. The PID namespace is checked at start, but not at fork.
 */
#ifndef KEYWALL_MONITOR_INSIDE_STRICT_SHARED_H
#define KEYWALL_MONITOR_INSIDE_STRICT_SHARED_H

#include "sdk/monitor/base/state.h"

/*
 * At start, when no code of the program can see the descriptor. Maps the file into the domain,
 * which is open, or refuses to run the program.
 */
struct kw_range kw_shared_attach(const struct kw_domain *domain, const char *path);

#endif
