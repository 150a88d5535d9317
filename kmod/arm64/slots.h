/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_ARM64_SLOTS_H
#define KEYWALL_ARM64_SLOTS_H

#include <linux/types.h>

/* Starts the service core's thread, if the module was given a CPU for it. */
int kw_service_start(void);
void kw_service_stop(void);

/*
 * Maps a page into the current process, and returns its address or an errno. Forks inherit the
 * mapping and exec drops it, so the module stays for as long as any process depends on it.
 */
long kw_slots_map(bool served);

#endif
