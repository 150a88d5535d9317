/* SPDX-License-Identifier: Apache-2.0 */
/*
 * What the program gets in place of libc's functions that open files, under tls-keys.
 *
 * Each open takes about 6 KiB more stack, and freopen of a key needs /proc.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_OPENS_H
#define KEYWALL_MONITOR_OUTSIDE_OPENS_H

int kw_open(const char *path, int flags, unsigned mode);
int kw_open_at(int directory, const char *path, int flags, unsigned mode);
void *kw_open_stream(const char *path, const char *mode);
void *kw_reopen_stream(const char *path, const char *mode, void *old);
int kw_change_root(const char *path);

#endif
