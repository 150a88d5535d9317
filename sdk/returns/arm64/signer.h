/* SPDX-License-Identifier: Apache-2.0 */
/* Who signs for this process: the CPU, the module in a trap, or the module's service core. */
#ifndef KEYWALL_RETURNS_SIGNER_H
#define KEYWALL_RETURNS_SIGNER_H

#include "sdk/abi/grant.h"

extern enum kw_backend kw_signer;

/* Refuses to go on unless one of them will. */
void kw_signer_start_up(void);

#endif
