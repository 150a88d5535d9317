/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Stand-ins for posix_spawn and posix_spawnp whose cost doesn't grow with the caller's memory. What
 * no script of gates/spawn.h can say is left to libc, whose child gets a copy of the memory.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_SPAWN_H
#define KEYWALL_MONITOR_OUTSIDE_SPAWN_H

#include <spawn.h>

__typeof__(posix_spawn) kw_posix_spawn, kw_posix_spawnp;

#endif
