/* SPDX-License-Identifier: Apache-2.0 */
/* Starting a private runtime, and having it load the library that a facade stands for. */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_BOOT_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_BOOT_H

#include "sdk/monitor/lookup/objects.h"

/* At start-up: keeps what the kernel told this process, for a runtime that starts later. */
void kw_runtimes_start_up(void);

/* Runs the library's constructors, and binds the facade. A failure ends the process. */
void kw_runtime_load(const struct kw_object *facade, const char *path);
void kw_runtime_unload(const struct kw_object *facade);

#endif
