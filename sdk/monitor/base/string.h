/* SPDX-License-Identifier: Apache-2.0 */
/* The string functions that the monitor needs. None touches a vector register. */
#ifndef KEYWALL_MONITOR_BASE_STRING_H
#define KEYWALL_MONITOR_BASE_STRING_H

#include "sdk/monitor/base/sys.h"

void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *a, const void *b, size_t size);
size_t strlen(const char *text);

size_t kw_length_within(const char *text, size_t limit);
bool kw_same(const char *a, const char *b);
/* What follows the prefix, or NULL if the text starts otherwise. */
const char *kw_after(const char *text, const char *prefix);
const char *kw_basename(const char *path);
/* Truncates to fit, and always terminates. */
void kw_copy_text(char *to, size_t size, const char *from);

#endif
