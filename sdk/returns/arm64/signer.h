/* SPDX-License-Identifier: Apache-2.0 */
/* Who signs for this process: the CPU, the module in a trap, or the module's service core. */
#ifndef KEYWALL_RETURNS_SIGNER_H
#define KEYWALL_RETURNS_SIGNER_H

#include "kmod/uapi/keywall_sign.h"
#include "sdk/abi/grant.h"

/* Read-only after start-up, so it fills a page of the largest size that arm64 has. */
struct kw_signer {
    struct kw_sign_slot *slots; /* entry.S expects this first. */
    enum kw_backend backend;
} __attribute__((aligned(64 << 10)));

extern struct kw_signer kw_signer;

/* Refuses to go on unless one of them will. */
void kw_signer_start_up(void);

#endif
