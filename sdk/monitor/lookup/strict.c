/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/lookup/strict.h"

#include "sdk/monitor/base/state.h"

struct kw_strict kw_stricts[KW_MAX_DOMAINS];
struct kw_absent_import kw_absent_imports[KW_MAX_ABSENT];
