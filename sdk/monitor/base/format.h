/* SPDX-License-Identifier: Apache-2.0 */
/* Formatting for messages and paths. */
#ifndef KEYWALL_MONITOR_BASE_FORMAT_H
#define KEYWALL_MONITOR_BASE_FORMAT_H

#include "sdk/monitor/base/sys.h"

#include <stdarg.h>

/*
 * Knows %s, %lu, %lx and %016lx. %s writes control characters as \xNN, since names come from the
 * process and end up on terminals. Truncates, always terminates, and returns the length.
 */
size_t kw_format(char *out, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
size_t kw_vformat(char *out, size_t size, const char *format, va_list arguments);

/* In words, for a system call's negative result. */
const char *kw_error_text(long result);

#endif
