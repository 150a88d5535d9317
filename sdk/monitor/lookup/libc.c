/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/lookup/libc.h"

struct kw_libc kw_libc;

uintptr_t kw_by_caller[KW_BY_CALLER];
