/* SPDX-License-Identifier: Apache-2.0 */
/* Copies text, bytes and structs out of a blind library, and checks that they are its own. */
#ifndef KEYWALL_MONITOR_OUTSIDE_BLIND_OUTWARD_H
#define KEYWALL_MONITOR_OUTSIDE_BLIND_OUTWARD_H

#include "sdk/monitor/outside/blind/passage.h"

enum kw_lifetime {
    KW_FOR_NOW,  /* Until the callback or the call returns. */
    KW_AS_GIFT,  /* One block from malloc, which is added to the passage's gifts. */
    KW_FOR_GOOD, /* Equal text is stored once, and a struct is taken for a constant. */
};

/* Returns the copy of what the rule says lies at the pointer. */
uintptr_t kw_show(const struct kw_spot *spot, const struct kw_rule *rule, uintptr_t pointer,
                  enum kw_lifetime lifetime);

/* The bytes of a buffer with that rule, which must be the library's. */
struct kw_range kw_bytes_inside(const struct kw_spot *spot, const struct kw_rule *rule,
                                uintptr_t pointer);

/* Cut to the rule's width. */
uintptr_t kw_number_out(const struct kw_spot *spot, const struct kw_rule *rule, uintptr_t value);

#endif
