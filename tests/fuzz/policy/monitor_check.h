/* SPDX-License-Identifier: Apache-2.0 */
/* Gives what the daemon compiled to the monitor's own check, so that the two can't drift apart. */
#ifndef KEYWALL_TESTS_FUZZ_POLICY_MONITOR_CHECK_H
#define KEYWALL_TESTS_FUZZ_POLICY_MONITOR_CHECK_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C"
#endif
    bool
    monitor_accepts(const void *profile, size_t size, unsigned domain_kind, unsigned flags);

#endif
