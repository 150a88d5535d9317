/* SPDX-License-Identifier: Apache-2.0 */
/* The two tables of base/back_end.h. */
#ifndef KEYWALL_MONITOR_GATES_BACK_ENDS_H
#define KEYWALL_MONITOR_GATES_BACK_ENDS_H

#include "sdk/monitor/base/back_end.h"

extern const struct kw_back_end kw_pku_back_end;
extern const struct kw_back_end kw_mprotect_back_end;

#endif
