/* SPDX-License-Identifier: Apache-2.0 */
/* What serves each operation of gates/operations.h, once dispatch.c has permitted it. */
#ifndef KEYWALL_MONITOR_CORE_OPERATIONS_H
#define KEYWALL_MONITOR_CORE_OPERATIONS_H

#include "sdk/monitor/gates/operations.h"

#define KW_OPERATION_SERVER(name) long kw_serve_##name(const struct kw_##name##_request *request);
KW_OPERATIONS(KW_OPERATION_SERVER)

#endif
