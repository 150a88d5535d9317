/* SPDX-License-Identifier: Apache-2.0 */
/* The functions of libc and OpenSSL that the monitor stands in for, under tls-keys. */
#ifndef KEYWALL_MONITOR_OUTSIDE_TLS_STAND_INS_H
#define KEYWALL_MONITOR_OUTSIDE_TLS_STAND_INS_H

#include "sdk/abi/tls.h"

struct kw_tls_stand_in {
    const char *library;
    const char *name;
    void (*function)(void);
};

/* In the order of enum kw_tls_detour. */
extern const struct kw_tls_stand_in kw_tls_stand_ins[KW_DETOUR_COUNT];

#endif
