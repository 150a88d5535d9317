/* SPDX-License-Identifier: Apache-2.0 */
/* Memory that an operation works in. It lies in the zone. For the monitor only. */
#ifndef KEYWALL_MONITOR_MEMORY_WORKSPACE_H
#define KEYWALL_MONITOR_MEMORY_WORKSPACE_H

#include "sdk/monitor/base/sys.h"

#define KW_WORKSPACE_SIZE (17UL << 30)

void kw_workspace_start_up(void);

/* Zeroed memory that only the monitor can touch. Free the latest first. */
long kw_scratch(size_t size);
void kw_scratch_free(struct kw_range range);
/* Shows a file read-only, until it is unmapped. The hooks let the monitor execute only the file
 * that it viewed last. */
long kw_view_file(long file, size_t size);
/* At the end of each operation. */
void kw_workspace_reset(void);

#endif
