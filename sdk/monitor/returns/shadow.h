/* SPDX-License-Identifier: Apache-2.0 */
/*
 * "return-addresses: shadow": the monitor's side of sdk/abi/shadow.h.
 *
 * Every stack has its shadow in the other half of the address space, so threads, signal stacks and
 * coroutines need no set-up. The shadow's pages are mapped when they are first read. Their key
 * lets anyone read, and only kw_shadow_write write.
 *
 * No check after a WRPKRU could tell a domain from an intruder, so that gate switches no key for
 * code inside a domain. The shadow of a domain's stacks has the domain's own key instead.
 */
#ifndef KEYWALL_MONITOR_SHADOW_H
#define KEYWALL_MONITOR_SHADOW_H

#include "sdk/abi/report.h"
#include "sdk/inspect/elf.h"
#include "sdk/monitor/signals/frame.h"

struct kw_object;

/* What a file's note says. All zero if it has none. */
struct kw_shadowed {
    uintptr_t link;
    size_t functions;
    uint32_t version;
};

static inline uintptr_t kw_shadow_of(uintptr_t address)
{
    return address ^ 1UL << KW_SHADOW_BIT;
}

static inline unsigned kw_shadow_pkey(void)
{
    return (unsigned)__builtin_ctz(kw_fixed.shadow_no_write) / 2;
}

/* For the monitor's operations. Each does nothing unless the policy asks for a shadow stack. */
struct kw_shadowed kw_shadow_describe(const struct kw_elf *elf, uintptr_t base);
void kw_shadow_opened(const struct kw_object *object);
void kw_shadow_closed(const struct kw_object *object);
void kw_shadow_count(struct kw_enrolment *enrolment);

/* For the signal handler. Closes the shadow's key if the signal found the gate with it open. */
void kw_shadow_interrupted(struct kw_frame *frame);
/* True if the fault was the shadow stack's, and the thread may go on. */
bool kw_shadow_handle_fault(struct kw_frame *frame, struct kw_local *local);

#endif
