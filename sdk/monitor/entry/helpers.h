/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A helper is a program that doesn't match, but that the service starts with the right to read one
 * of its TLS keys. It gets the tls-keys domain, and as little else of the policy as can be.
 */
#ifndef KEYWALL_MONITOR_ENTRY_HELPERS_H
#define KEYWALL_MONITOR_ENTRY_HELPERS_H

#include "sdk/abi/grant.h"

#include <stdbool.h>

/* Cuts the grant down, while it is still writable. False if the program is to be released. */
bool kw_become_helper(struct kw_grant *grant);

/* For a helper that the monitor turns out not to fit. The hooks then watch its reads. */
_Noreturn void kw_release_helper(void);

#endif
