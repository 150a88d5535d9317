/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/signals/confined.h"

#include "sdk/abi/runtime.h"
#include "sdk/monitor/core/runtime/space.h"
#include "sdk/monitor/core/signals/step.h"
#include "sdk/monitor/core/signals/stores.h"
#include "sdk/monitor/core/signals/strayed.h"
#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/lookup/lent.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/objects.h"
#include "sdk/monitor/memory/pku.h"
#include "sdk/monitor/report/report.h"

#include <linux/audit.h>

#define BY_USER_DISPATCH 2 /* si_code */
#define SYSCALL_SIZE 2
/* A loan's size may be overstated, so its pages are keyed as the library reaches them. */
#define KEYED_AHEAD (1UL << 20)

/* The fence is Syscall User Dispatch: each call from outside the monitor's code comes here. */
static enum kw_verdict fence(struct kw_frame *frame, struct kw_setting *setting,
                             const struct kw_domain *domain)
{
    uintptr_t code = kw_register(frame, REG_RIP);
    if (frame->info.si_code != BY_USER_DISPATCH)
        return KW_NOT_OURS;
    if (!kw_is_blind(domain) && kw_is_programs_code(code)) {
        kw_set_register(frame, REG_RIP, code - SYSCALL_SIZE);
        kw_strayed_out(frame, setting, domain);
        return KW_GOES_ON;
    }
    if (frame->info.si_arch != AUDIT_ARCH_X86_64)
        kw_set_register(frame, REG_RAX, (uintptr_t)-1);
    kw_set_register(frame, REG_RCX, code);
    kw_set_register(frame, REG_RIP, (uintptr_t)kw_runtime_syscall);
    return KW_GOES_ON;
}

static bool key_whole_pages(const struct kw_domain *domain, struct kw_lent *loan, uintptr_t address)
{
    struct kw_range bytes = {KW_ONCE(loan->start), KW_ONCE(loan->size)};
    struct kw_range inner = kw_between(kw_page_up(bytes.start), kw_page_down(kw_end(bytes)));
    struct kw_range keyed = loan->keyed;
    uintptr_t page = kw_page_down(address);
    if (kw_is_filtered || !kw_contains(inner, page))
        return false;
    struct kw_range more = kw_between(page, kw_min(page + KEYED_AHEAD, kw_end(inner)));
    if (keyed.size && page < keyed.start)
        more = kw_between(kw_max(inner.start + KEYED_AHEAD, page) - KEYED_AHEAD, keyed.start);
    else if (keyed.size && page >= kw_end(keyed))
        more = kw_between(kw_end(keyed), kw_end(more));
    if (!kw_pku_key_programs(more, domain->pkey))
        return false;
    /* The library's other threads may be doing the same. */
    static uint32_t busy;
    while (__atomic_exchange_n(&busy, 1, __ATOMIC_ACQUIRE))
        __builtin_ia32_pause();
    keyed = loan->keyed.size ? loan->keyed : more;
    loan->keyed = kw_between(kw_min(keyed.start, more.start), kw_max(kw_end(keyed), kw_end(more)));
    __atomic_store_n(&busy, 0, __ATOMIC_RELEASE);
    return true;
}

static enum kw_verdict stray(struct kw_frame *frame, struct kw_range bytes)
{
    frame->info.si_addr = (void *)bytes.start;
    frame->info.si_upper = (void *)bytes.size;
    frame->info.si_lower = (void *)kw_register(frame, REG_RIP);
    return KW_STRAY;
}

static enum kw_verdict write_outside(struct kw_frame *frame, struct kw_setting *setting,
                                     const struct kw_domain *domain)
{
    uintptr_t address = (uintptr_t)frame->info.si_addr;
    struct kw_store store = kw_store_of(frame);
    struct kw_lent *loan = store.is_known ? kw_lent_for(domain, store.bytes) : NULL;
    if (!loan && (store.is_known || !kw_asked(KW_GRANT_AUDIT)))
        return stray(frame, store.bytes);
    if (loan && key_whole_pages(domain, loan, address))
        return KW_GOES_ON;
    if (loan)
        loan->steps++;
    if (!loan || !kw_store_repeated(frame, &store, domain))
        kw_step(frame, setting->local, NULL);
    return KW_GOES_ON;
}

enum kw_verdict kw_handle_confined(struct kw_frame *frame, struct kw_setting *setting)
{
    const struct kw_domain *domain = kw_runtime_at(setting->thread_pointer);
    if (frame->info.si_signo == SIGSYS)
        return domain ? fence(frame, setting, domain) : KW_NOT_OURS;
    if (!domain && kw_strayed_back(frame, setting))
        return KW_GOES_ON;

    uintptr_t address = (uintptr_t)frame->info.si_addr;
    const struct kw_domain *owner = kw_runtime_at(address);
    enum kw_area area = owner ? kw_area_of(owner, (struct kw_range){address, 1}) : KW_AREAS;
    bool is_write_outside = frame->info.si_code == SEGV_PKUERR && !frame->info.si_pkey &&
                            (kw_register(frame, REG_ERR) & KW_FAULT_WRITE);
    if (domain && (setting->thread_pointer - 1 - address < KW_RUNTIME_TLS_GAP ||
                   (is_write_outside && kw_is_programs_code(kw_register(frame, REG_RIP))))) {
        kw_strayed_out(frame, setting, domain);
        return KW_GOES_ON;
    }
    if (domain && is_write_outside)
        return write_outside(frame, setting, domain);
    /* A copy that was closed when its call returned. */
    if ((area == KW_AREA_RING || area == KW_AREA_SPARE) && !kw_is_blind(owner) &&
        (!domain || domain == owner) && frame->info.si_code != SEGV_PKUERR)
        return stray(frame, (struct kw_range){address, 1});
    return KW_NOT_OURS;
}
