/* SPDX-License-Identifier: Apache-2.0 */
/* What C code needs of the gates, which are in assembly. */
#ifndef KEYWALL_MONITOR_GATES_GATE_H
#define KEYWALL_MONITOR_GATES_GATE_H

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/lookup/threads.h"

extern const uintptr_t kw_protect_gates[], kw_strict_gates[], kw_callouts[];
extern const uintptr_t kw_view_gates[], kw_view_strict_gates[], kw_view_callouts[];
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

/* pku only, and for the monitor only. */
void kw_switch_rights(uint32_t rights);

/* kw_call_scrubbed() calls the function through the callout, with no vector or stack argument. */
uintptr_t kw_call_scrubbed(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,
                           void (*function)(void), uintptr_t callout);

/* As clone. The child starts on "cradle", with the monitor's rights. */
long kw_clone_to(unsigned long flags, struct kw_cradle *cradle, uintptr_t parent_tid,
                 uintptr_t child_tid, uintptr_t tls);

/* The labels of signals.S, and the way into it on pku. */
extern char kw_signal_entry[], kw_pku_signal_entry[], kw_fresh_frame[], kw_signal_return[];
extern char kw_own_return[], kw_own_return_unmasked[], kw_own_return_last[];
extern char kw_probe_delivered[], kw_probe_refused[];
uintptr_t kw_probe_signal(long pid, long tid, long signal);

/* See pku_grow.S. */
long kw_ask_for_pages(uintptr_t start, size_t size);
extern char kw_pages_wanted[], kw_pages_answered[];

/* See callers.S. */
extern char kw_dlopen[], kw_dlmopen[], kw_dlsym[], kw_dlvsym[], kw_dl_iterate_phdr[];
/* A "ret" in the code that a return address in the monitor stands for, or 0 for any other. */
uintptr_t kw_true_return(uintptr_t address);

#endif
