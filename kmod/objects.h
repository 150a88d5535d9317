/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_OBJECTS_H
#define KEYWALL_OBJECTS_H

#include <linux/module.h>

#include "uapi/keywall.h"

/* Stages the span for a symbol or module-data rule. @module is NULL for the kernel's own. */
int kw_objects_stage(const struct kw_kernel_rule *rule, const struct kw_kernel_region *region,
		     const struct module *module, struct list_head *staged,
		     struct kw_kernel_refusal *refusal);

#endif
