/* SPDX-License-Identifier: Apache-2.0 */
/* Keeping the records of lookup/objects.h. */
#ifndef KEYWALL_MONITOR_CORE_CODE_OBJECTS_H
#define KEYWALL_MONITOR_CORE_CODE_OBJECTS_H

#include "sdk/monitor/core/code/install.h"
#include "sdk/monitor/core/code/source.h"

/* Installs the file's code, and records it. */
long kw_object_install(const struct kw_source *source, struct kw_placement *placement);

#endif
