/* SPDX-License-Identifier: Apache-2.0 */
#ifndef KEYWALL_TESTS_FUZZ_MONITOR_GRANT_MODEL_H
#define KEYWALL_TESTS_FUZZ_MONITOR_GRANT_MODEL_H

#include <stddef.h>

/* Returns what kw_grant_problem() does. If that is NULL, it has walked the whole grant. */
const char *grant_check(const void *bytes, size_t size);

#endif
