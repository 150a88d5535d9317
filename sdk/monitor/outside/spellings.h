/* SPDX-License-Identifier: Apache-2.0 */
/* Which listed key a path leads to, however the program spells it. */
#ifndef KEYWALL_MONITOR_OUTSIDE_SPELLINGS_H
#define KEYWALL_MONITOR_OUTSIDE_SPELLINGS_H

#include "sdk/monitor/lookup/key_files.h"

/* If it is a key or the passphrase's file, leaves the policy's name for it in walk->name. */
bool kw_find_listed_name(long directory, const char *path, struct kw_key_walk *walk);

/* The absolute path with no links, as the process sees it. False without /proc. */
bool kw_real_path(long directory, const char *path, char *real, size_t size);

/* After a chroot, the same patterns lead to other files. */
void kw_forget_key_files(void);

#endif
