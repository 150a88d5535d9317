/* SPDX-License-Identifier: Apache-2.0 */
/*
 * What the program believes of its signals. The kernel's handler for each is the monitor's, its
 * alternate stack is the monitor's, and SIGSEGV is never blocked. These stand in for the system
 * calls, and run with the caller's rights.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_ACTIONS_H
#define KEYWALL_MONITOR_OUTSIDE_ACTIONS_H

#include "sdk/monitor/base/state.h"

#define KW_SIGNALS 64
#define KW_SA_RESTORER 0x04000000UL

/* The kernel's struct sigaction. */
struct kw_action {
    uintptr_t handler;
    unsigned long flags;
    uintptr_t restorer;
    uint64_t mask;
};

/* By signal number. Only SIGSEGV's holds SIG_DFL or SIG_IGN; the kernel keeps those of others. */
extern struct kw_action kw_actions[KW_SIGNALS + 1];

/* The program's seccomp filter need not allow rt_sigprocmask, which kw_own_return uses. */
extern bool kw_has_own_filter;

void kw_actions_start_up(void);
/* What the kernel is given for a handler with these flags. The hooks accept nothing else. */
struct kw_action kw_monitor_action(unsigned long flags);

long kw_sigaction(long signal, const struct kw_action *action, struct kw_action *old, long size);
long kw_sigprocmask(long how, const uint64_t *set, uint64_t *old, long size);
long kw_sigaltstack(const stack_t *stack, stack_t *old, uintptr_t sp);

/* The alternate stack as sigaltstack reports it to code running at sp. */
stack_t kw_altstack_at(const struct kw_local *local, uintptr_t sp);
/* Records the alternate stack that code at sp asks for, or returns sigaltstack's error. */
long kw_adopt_altstack(struct kw_local *local, stack_t wanted, uintptr_t sp);
/* Records the program's mask, and returns the one for the kernel. */
uint64_t kw_adopt_mask(struct kw_local *local, uint64_t mask);

/* The signals that the monitor needs for itself under this policy, beside SIGSEGV. */
uint64_t kw_borrowed_signals(void);

#endif
