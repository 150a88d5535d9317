/* SPDX-License-Identifier: Apache-2.0 */
/* The policy's paths, in which "*" and "?" match within one name, but not its leading dot. */
#ifndef KEYWALL_OPENSSL_PATTERN_H
#define KEYWALL_OPENSSL_PATTERN_H

#include "sdk/abi/tls.h"

/* Compares text only. Safe in a signal handler. */
bool kw_tls_lists(const struct kw_tls_rule *rule, const char *path);

#endif
