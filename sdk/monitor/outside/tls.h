/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Bringing a tls-keys domain to the program's OpenSSL. The monitor loads the provider, and sends
 * the callers of a few functions through it. All of that runs with the program's rights: it
 * protects no secret, and only keeps an honest program from reading its keys itself.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_TLS_H
#define KEYWALL_MONITOR_OUTSIDE_TLS_H

#include "sdk/abi/tls.h"

struct kw_tls_stand_in {
    const char *library;
    const char *name;
    void (*function)(void);
};

/* In the order of enum kw_tls_detour. Ends with a NULL name. */
extern const struct kw_tls_stand_in kw_tls_stand_ins[];
extern struct kw_tls_link kw_provider_link;

/* Does nothing without a tls-keys domain, or a second time. */
void kw_tls_load_provider(void);

#endif
