/* SPDX-License-Identifier: Apache-2.0 */
/* The operations behind mmap and mprotect with PROT_EXEC. */
#ifndef KEYWALL_MONITOR_MAPPING_H
#define KEYWALL_MONITOR_MAPPING_H

#include "sdk/monitor/base/sys.h"

/* Not an errno that these calls give: the request can't be vetted, and nothing was done. */
#define KW_NOT_INSPECTABLE (-ENOEXEC)

/* An ELF file's code is rewritten. Anything else is the program's own, and needs jit: inspect. */
long kw_map_executable(struct kw_range range, int protection, int flags, int file, uint64_t offset);
long kw_make_executable(struct kw_range range, int protection);

#endif
