/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Bringing a tls-keys domain to the program's OpenSSL. The monitor loads the provider, and sends
 * the callers of a few functions through it. All of that runs with the program's rights: it
 * protects no secret, and only keeps an honest program from reading its keys itself.
 */
#ifndef KEYWALL_MONITOR_TLS_H
#define KEYWALL_MONITOR_TLS_H

#include "sdk/monitor/code/image.h"

/* For the operation that hears of an object in the main namespace, before ld.so binds to it. */
long kw_tls_notice(const struct kw_image *image);

#endif
