/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_TEXT_H
#define KEYWALL_TEXT_H

#include <linux/module.h>

#include "uapi/keywall.h"

int kw_text_add_hooks(void);
int kw_text_test_hooks(void);

/* Stages the spans that make the text of @module, or of vmlinux if NULL, execute-only. */
int kw_text_stage(const struct module *module, struct list_head *staged,
		  struct kw_kernel_refusal *refusal);

/* Whether the interrupted code is a task that holds the kernel's lock for patching text. */
bool kw_text_is_being_patched(void);

#endif
