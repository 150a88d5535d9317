/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Bringing a tls-keys domain to the program's OpenSSL. The monitor loads the provider, and sends
 * the callers of a few functions through it. All of that runs with the program's rights: it
 * protects no secret, and only keeps an honest program from reading its keys itself.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_TLS_H
#define KEYWALL_MONITOR_OUTSIDE_TLS_H

#include "sdk/abi/tls.h"

extern struct kw_tls_link kw_provider_link;

/* These two do nothing without a tls-keys domain. */
void kw_tls_start_up(void);
void kw_tls_before_main(void);

/* Returns once it has loaded, unless the caller is part of that. */
void kw_tls_load_provider(void);
bool kw_tls_has_libssl(void);

#endif
