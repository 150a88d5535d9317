/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_SHADOW_H
#define KEYWALL_SHADOW_H

#include "include/keywall/shadow.h"

/* For the functions of shadow_calls.S, which only the plugin's code can call. */
#define DECLARE_SHADOW_CALL(name) void name(void)

/* What those call. @slot holds the covered function's return address. */
void kw_shadow_save(const struct kw_shadow_stack *stack, unsigned long *slot, unsigned long rbp);
void kw_shadow_check(const struct kw_shadow_stack *stack, unsigned long *slot, unsigned long rbp);

#endif
