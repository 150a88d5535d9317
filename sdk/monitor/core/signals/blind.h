/* SPDX-License-Identifier: Apache-2.0 */
/* A blind library's faults, none of which the program's handlers see. */
#ifndef KEYWALL_MONITOR_CORE_SIGNALS_BLIND_H
#define KEYWALL_MONITOR_CORE_SIGNALS_BLIND_H

#include "sdk/monitor/core/signals/confined.h"

/* False if the signal is of another kind. */
bool kw_handle_blind(struct kw_frame *frame, struct kw_setting *setting);

#endif
