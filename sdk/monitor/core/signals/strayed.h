/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Keys don't govern execution, so a callback that no rule describes starts with the library's
 * rights and thread pointer. It is found at its first write, system call or thread-local variable.
 * That is a violation, but audit mode has to carry on: the callback becomes the program's from
 * there, and its return into the library is caught.
 */
#ifndef KEYWALL_MONITOR_CORE_SIGNALS_STRAYED_H
#define KEYWALL_MONITOR_CORE_SIGNALS_STRAYED_H

#include "sdk/monitor/core/signals/confined.h"

/* Whether the address lies in a file that the program has loaded. */
bool kw_is_programs_code(uintptr_t address);

void kw_strayed_out(struct kw_frame *frame, struct kw_setting *setting,
                    const struct kw_domain *domain);

/* True if the fault was such a return. */
bool kw_strayed_back(struct kw_frame *frame, struct kw_setting *setting);

#endif
