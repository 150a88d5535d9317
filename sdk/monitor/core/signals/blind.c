/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/signals/blind.h"

#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/lookup/protected.h"
#include "sdk/monitor/outside/blind/faults.h"
#include "sdk/monitor/outside/confined/piles.h"
#include "sdk/monitor/outside/confined/recovery.h"

#define SYSCALL_SIZE 2
#define PLAIN_FLAGS 0x202
#define LEAST_FILLED (128UL << 10)

/* See outside/blind/trays.h. The tray's record is the program's, and so isn't believed. */
static bool fill_tray(const struct kw_domain *domain, struct kw_tray tray, uintptr_t address)
{
    struct kw_range bytes = {kw_end(tray.pages) - KW_PAGE - tray.owed.size, tray.owed.size};
    if (!kw_contains(bytes, address) || kw_area_of(domain, bytes) != KW_AREA_TRAYS)
        return false;
    size_t ahead = kw_max(LEAST_FILLED, (address - bytes.start) / 8);
    struct kw_range pages =
        kw_between(kw_page_down(address), kw_min(kw_page_up(address + ahead), kw_end(bytes)));
    struct kw_range to = kw_between(kw_max(pages.start, bytes.start), kw_end(pages));
    struct kw_range from = {tray.owed.start + (to.start - bytes.start), to.size};
    /* A size may be overstated. */
    uintptr_t end = from.start;
    while (end < kw_end(from) && kw_readable(end))
        end = kw_min(kw_page_up(end + 1), kw_end(from));
    from = kw_between(from.start, end);
    pages = kw_between(pages.start, kw_page_up(to.start + from.size));
    if (!from.size || !kw_is_outside(from) || kw_failed(kw_mprotect(pages, PROT_READ | PROT_WRITE)))
        return false;
    kw_copy_bytes((void *)to.start, (const void *)from.start, from.size);
    return true;
}

static bool fill_owed_tray(const struct kw_frame *frame, const struct kw_setting *setting,
                           const struct kw_domain *domain)
{
    size_t hint = setting->local->strands[domain->number];
    const struct kw_strand *strand = kw_strand_with(setting->thread_pointer, &hint);
    const struct kw_piles *piles = strand ? KW_ONCE(strand->piles) : NULL;
    if (frame->info.si_signo != SIGSEGV || frame->info.si_code != SEGV_ACCERR || !piles ||
        (kw_register(frame, REG_ERR) & KW_FAULT_FETCH) ||
        !kw_is_outside((struct kw_range){(uintptr_t)piles, sizeof(*piles)}))
        return false;
    for (size_t i = 0; i < kw_min(piles->trays_used, KW_MAX_TRAYS); i++) {
        if (fill_tray(domain, piles->trays[i], (uintptr_t)frame->info.si_addr))
            return true;
    }
    return false;
}

/* The thread goes on in kw_blind_faulted(), outside, and never comes back. */
static void give_up(struct kw_frame *frame, struct kw_setting *setting)
{
    uintptr_t gate = setting->thread_pointer ? setting->local->confined_sp : 0;
    uintptr_t sp = gate ? gate : kw_register(frame, REG_RSP);
    uint32_t rights = kw_fp_rights(frame->context.fp);
    if (gate && kw_is_outside((struct kw_range){gate + KW_GATE_RIGHTS, sizeof(rights)}))
        rights = *(const uint32_t *)(gate + KW_GATE_RIGHTS);
    kw_set_register(frame, REG_RDI, (uintptr_t)frame->info.si_signo);
    kw_set_register(frame, REG_RSI,
                    frame->info.si_code == SI_KERNEL ? 0 : (uintptr_t)frame->info.si_addr);
    kw_set_register(frame, REG_RDX, kw_register(frame, REG_RIP));
    kw_set_register(frame, REG_RCX, kw_register(frame, REG_ERR));
    kw_set_register(frame, REG_R8, gate);
    kw_set_register(frame, REG_RSP, ((sp - KW_RED_ZONE) & -16UL) - sizeof(uintptr_t));
    kw_set_register(frame, REG_RIP, (uintptr_t)kw_blind_faulted);
    kw_set_register(frame, REG_EFL, PLAIN_FLAGS);
    if (gate)
        kw_fp_erase(frame->context.fp);
    kw_fp_set_rights(frame->context.fp, rights);
    kw_fixed.back_end.set_rights(frame, NULL, false);
    setting->thread_pointer = 0;
    setting->is_fenced = false;
}

static bool is_fault(const siginfo_t *info)
{
    int signal = info->si_signo;
    return info->si_code > 0 && (signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE ||
                                 signal == SIGILL || signal == SIGTRAP);
}

/* The monitor was copying from an address that the library chose, or that it has since unmapped. */
static bool is_copying(const struct kw_frame *frame, const struct kw_setting *setting)
{
    return kw_is_blind(kw_runtime_at((uintptr_t)frame->info.si_addr)) &&
           kw_runs_between(frame, __ehdr_start, __etext) &&
           !kw_runs_between(frame, kw_copy_argument_start, kw_copy_argument_end) &&
           !kw_fixed.back_end.is_inside(frame, setting->local);
}

bool kw_handle_blind(struct kw_frame *frame, struct kw_setting *setting)
{
    const siginfo_t *info = &frame->info;
    const struct kw_domain *domain = kw_runtime_at(setting->thread_pointer);
    if (info->si_signo == SIGSYS && info->si_code == SI_QUEUE && info->si_int == KW_ROUSING) {
        if (kw_is_blind(domain) && kw_has_failed(domain)) {
            give_up(frame, setting);
        } else if (kw_register(frame, REG_RIP) == (uintptr_t)kw_lowered_call) {
            kw_set_register(frame, REG_RAX, (uintptr_t)-EINTR);
            kw_set_register(frame, REG_RIP, (uintptr_t)kw_lowered_call + SYSCALL_SIZE);
        }
        return true;
    }
    if (!is_fault(info) || (domain ? !kw_is_blind(domain) : !is_copying(frame, setting)))
        return false;
    if (!domain || !fill_owed_tray(frame, setting, domain))
        give_up(frame, setting);
    return true;
}
