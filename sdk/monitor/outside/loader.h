/* SPDX-License-Identifier: Apache-2.0 */
/* Keeping ld.so's behaviour, where symbols lead to stubs and stand-ins. */
#ifndef KEYWALL_MONITOR_OUTSIDE_LOADER_H
#define KEYWALL_MONITOR_OUTSIDE_LOADER_H

#include "sdk/monitor/base/sys.h"

#include <dlfcn.h>

/* These stand in for libc's, and answer for the function that a stub leads to. */
int kw_dladdr(const void *address, Dl_info *info);
int kw_dladdr1(const void *address, Dl_info *info, void **extra, int flags);

/* Tells the monitor if that is the end of an object. */
void kw_before_unmap(struct kw_range range);

#endif
