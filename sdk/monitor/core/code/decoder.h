/* SPDX-License-Identifier: Apache-2.0 */
/* The monitor's own copy of Zydis, which Debian ships only as a shared library. */
#ifndef KEYWALL_MONITOR_CORE_CODE_DECODER_H
#define KEYWALL_MONITOR_CORE_CODE_DECODER_H

#include "sdk/inspect/zydis.h"

extern struct kw_zydis kw_decoder;

void kw_decoder_start_up(void);
/* Gives back the pages that decoding has touched. */
void kw_decoder_rest(void);

#endif
