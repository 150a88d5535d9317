/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_SHADOW_H
#define KEYWALL_SHADOW_H

#include "include/keywall/shadow.h"

/* In shadow_calls.S. Only the plugin's code can call these. */
void kw_shadow_enter(void);
void kw_shadow_leave(void);

/* What those call. @slot holds the covered function's return address. */
void kw_shadow_save(const struct kw_shadow_stack *stack, unsigned long *slot, unsigned long *rbp);
void kw_shadow_check(const struct kw_shadow_stack *stack, unsigned long *slot, unsigned long *rbp);

#endif
