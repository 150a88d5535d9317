/* SPDX-License-Identifier: Apache-2.0 */
/* The monitor's own copy of Zydis, which Debian ships only as a shared library. */
#ifndef KEYWALL_MONITOR_DECODER_H
#define KEYWALL_MONITOR_DECODER_H

#include "sdk/inspect/zydis.h"
#include "sdk/monitor/base/sys.h"

extern struct kw_zydis kw_decoder;
extern struct kw_range kw_decoder_span;

void kw_decoder_start_up(void);
/* Gives back the pages that decoding has touched. */
void kw_decoder_rest(void);

#endif
