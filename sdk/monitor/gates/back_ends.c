/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/gates/back_ends.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/frame.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/lookup/witness.h"
#include "sdk/monitor/memory/pages.h"
#include "sdk/monitor/memory/pku.h"
#include "sdk/monitor/memory/view.h"
#include "sdk/monitor/report/report.h"

static long pku_visit(const struct kw_domain *domain, kw_errand *errand, uintptr_t a, uintptr_t b,
                      uintptr_t c)
{
    uint32_t rights;
    __asm__ volatile("rdpkru" : "=a"(rights) : "c"(0) : "rdx");
    kw_switch_rights(rights & ~KW_NO_RIGHTS(domain->pkey) & ~KW_NO_RIGHTS(domain->witness_pkey));
    long result = errand(domain, a, b, c);
    kw_switch_rights(rights);
    return result;
}

/* Rights live in registers, which forks and signal frames carry by themselves. */
static void pku_before_fork(void) {}

static void pku_after_fork(bool child)
{
    (void)child;
}

static uint32_t pku_suspend(void)
{
    return 0;
}

static void pku_resume(uint32_t suspended)
{
    (void)suspended;
}

static long grow_directly(const struct kw_domain *domain, struct kw_range pages)
{
    return kw_commit_pages(pages, domain->pkey);
}

/* The hooks let only the monitor apply our keys. */
static long pku_grow(const struct kw_domain *domain, struct kw_range pages)
{
    if (!kw_fixed.hooks || kw_contains(kw_fixed.domains[KW_MONITOR].stacks, kw_stack_pointer()))
        return grow_directly(domain, pages);
    return kw_ask_for_pages(pages.start, pages.size);
}

const struct kw_back_end kw_pku_back_end = {
    .thread_rights = true,
    .guarded = true,
    .id = KW_BACKEND_PKU,
    .called_out = 1 << KW_BIT_CALLED_OUT,
    .protect_gates = kw_protect_gates,
    .strict_gates = kw_strict_gates,
    .callouts = kw_callouts,
    .signal_entry = kw_pku_signal_entry,
    .outside_return = kw_own_return,
    .call_monitor = kw_monitor_gate,
    .visit = pku_visit,
    .first_visit = pku_visit,
    .protect = kw_pku_protect,
    .grow = pku_grow,
    .before_fork = pku_before_fork,
    .after_fork = pku_after_fork,
    .is_inside = kw_pku_is_inside,
    .is_in = kw_pku_is_in,
    .set_rights = kw_pku_set_rights,
    .suspend = pku_suspend,
    .resume = pku_resume,
    .begin_step = kw_pku_begin_step,
    .end_step = kw_pku_end_step,
    .step_bits = kw_pku_step_bits,
};

static void protect_monitor(struct kw_range range, int protection)
{
    long result = kw_mprotect(range, protection);
    if (kw_failed(result))
        kw_crash("can't switch to the monitor: mprotect: %s", kw_error_text(result));
}

static void set_view(bool open)
{
    protect_monitor(kw_guarded_range(), open ? PROT_READ | PROT_WRITE : PROT_READ);
    protect_monitor(kw_fixed.domains[KW_MONITOR].arena, open ? PROT_READ | PROT_WRITE : PROT_NONE);
    if (kw_fixed.hooks)
        protect_monitor(
            (struct kw_range){kw_domain_witness(&kw_fixed.domains[KW_MONITOR]), KW_PAGE},
            open ? PROT_READ : PROT_NONE);
}

static long view_call_monitor(long operation, long a, long b, long c, long d, long e)
{
    set_view(true);
    long result = kw_call_on_stack(operation, a, b, c, d, e);
    set_view(false);
    return result;
}

/* A frame holds no rights here: suspend() and resume() change the view. */
static void view_set_rights(struct kw_frame *frame, const struct kw_domain *domain, bool fresh)
{
    (void)frame, (void)domain, (void)fresh;
}

const struct kw_back_end kw_mprotect_back_end = {
    .dear_pages = true,
    .id = KW_BACKEND_MPROTECT,
    .protect_gates = kw_view_gates,
    .strict_gates = kw_view_strict_gates,
    .callouts = kw_view_callouts,
    .signal_entry = kw_signal_entry,
    .outside_return = kw_signal_return,
    .call_monitor = view_call_monitor,
    .visit = kw_view_visit,
    .first_visit = kw_view_first_visit,
    .protect = kw_view_protect,
    .grow = grow_directly,
    .before_fork = kw_view_before_fork,
    .after_fork = kw_view_after_fork,
    .is_inside = kw_view_is_inside,
    .is_in = kw_view_is_in,
    .set_rights = view_set_rights,
    .suspend = kw_view_suspend,
    .resume = kw_view_resume,
    .begin_step = kw_view_begin_step,
    .end_step = kw_view_end_step,
    .step_bits = kw_view_step_bits,
};
