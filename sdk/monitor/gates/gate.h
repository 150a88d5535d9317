/* SPDX-License-Identifier: Apache-2.0 */
/* What C code needs of the gates, which are in assembly. */
#ifndef KEYWALL_MONITOR_GATE_H
#define KEYWALL_MONITOR_GATE_H

#include "sdk/monitor/state.h"

extern const uintptr_t kw_protect_gates[KW_MAX_DOMAINS];
extern const uintptr_t kw_callouts[KW_MAX_DOMAINS];

extern char kw_view_gate[], kw_view_callout[], kw_view_callout_end[];
extern char kw_callouts_start[], kw_callouts_end[];
extern char kw_guard_wrpkru[], kw_guard_wrpkru_inside[], kw_guard_wrpkru_done[];
extern char kw_guard_xrstor[], kw_guard_xrstor64[];
extern char kw_gate_abuse[];

/* Instructions that read the caller's stack and may run off its end. Offsets are self-relative. */
struct kw_skippable {
    int32_t start;
    int32_t end;
};

long kw_monitor_gate(long operation, long a, long b, long c, long d, long e);
long kw_call_on_stack(long operation, long a, long b, long c, long d, long e);

/* pku only: takes the rights of code outside every domain. */
void kw_close_rights(void);

/* Runs the exit of the gate that returns to "gate_exit", with first and second as its results. */
_Noreturn void kw_exit_gate(struct kw_slot *slot, uintptr_t gate_exit, uintptr_t first,
                            uintptr_t second);
/* As a gate's return address: tail-calls rdx with rax. */
extern char kw_continue_outside[];

/* Called by kw_retry with a free slot's offset, or -1 if there is none. Returns the gate. */
uintptr_t kw_gate_update_hint(uint32_t selector, int32_t found);

/* The policy's domain that the calling code runs in, or NULL. */
const struct kw_domain *kw_current_domain(void);

#endif
