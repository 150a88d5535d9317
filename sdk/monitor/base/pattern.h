/* SPDX-License-Identifier: Apache-2.0 */
/* The wildcards of tls-keys. The domain's library is built with this too. */
#ifndef KEYWALL_MONITOR_BASE_PATTERN_H
#define KEYWALL_MONITOR_BASE_PATTERN_H

#include "sdk/abi/tls.h"

/* Compares text alone. "*" and "?" match neither a slash nor a name's leading dot. */
bool kw_pattern_matches(const char *pattern, const char *path);
bool kw_tls_lists(const struct kw_tls_rule *rule, const char *path);

#endif
