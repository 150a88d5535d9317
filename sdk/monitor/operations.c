/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/operations.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/code/decoder.h"
#include "sdk/monitor/code/mapping.h"
#include "sdk/monitor/code/objects.h"
#include "sdk/monitor/domains/callbacks.h"
#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/domains/protect.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/process/seccomp.h"
#include "sdk/monitor/process/threads.h"
#include "sdk/monitor/process/zone.h"
#include "sdk/monitor/report.h"
#include "sdk/monitor/sdk/sdk.h"
#include "sdk/monitor/start.h"

/* From the linker: the ELF header, and the end of everything that the image maps. */
extern char __ehdr_start[], kw_stubs_start[], kw_stubs_end[];

/* Keeps honest callers apart. On pku the gate's one slot stops any other. */
static KW_PLAIN struct kw_lock lock;

static void protect(struct kw_range range, int protection)
{
    long result = kw_mprotect(range, protection);
    if (kw_failed(result))
        kw_crash("can't switch to the monitor: mprotect: %s", kw_error_text(result));
}

static void set_view(bool open)
{
    protect(kw_guarded_range(), open ? PROT_READ | PROT_WRITE : PROT_READ);
    protect(kw_fixed.domains[KW_MONITOR].arena, open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

void kw_monitor_key_data(void)
{
    struct kw_range guarded = kw_guarded_range();
    long result = kw_syscall(SYS_pkey_mprotect, guarded.start, guarded.size, PROT_READ | PROT_WRITE,
                             kw_fixed.guarded_pkey);
    if (kw_failed(result))
        kw_refuse("can't protect the monitor's data: %s", kw_error_text(result));
}

void kw_monitor_close(void)
{
    protect((struct kw_range){(uintptr_t)&kw_fixed, sizeof(kw_fixed)}, PROT_READ);
    struct kw_range grant = {(uintptr_t)kw_fixed.grant, kw_page_up(kw_fixed.grant->size)};
    long result = kw_seal(kw_between((uintptr_t)__ehdr_start, (uintptr_t)kw_stubs_start));
    if (!kw_failed(result))
        result = kw_seal(grant);
    if (kw_failed(result))
        kw_refuse("can't seal the monitor: %s", kw_error_text(result));
}

/* Callers stand in for system calls and gates, which must leave the vector registers alone. */
static long call_locked(long operation, long a, long b, long c, long d, long e)
{
    _Alignas(16) char vectors[512];
    long result;
    __asm__ volatile("fxsave64 %0" : "=m"(vectors));
    if (kw_fixed.pku) {
        result = kw_monitor_gate(operation, a, b, c, d, e);
    } else {
        set_view(true);
        result = kw_call_on_stack(operation, a, b, c, d, e);
        set_view(false);
    }
    __asm__ volatile("fxrstor64 %0" : : "m"(vectors));
    return result;
}

long kw_monitor_call(long operation, long a, long b, long c, long d, long e)
{
    uint64_t mask = kw_lock(&lock);
    long result = call_locked(operation, a, b, c, d, e);
    kw_unlock(&lock, mask);
    return result;
}

long kw_fork(long number, const long arguments[6])
{
    uint64_t mask = kw_lock(&lock);
    bool threaded = kw_threads_were_made();
    if (threaded)
        call_locked(KW_BEFORE_FORK, 0, 0, 0, 0, 0);
    long result = kw_syscall6(number, arguments[0], arguments[1], arguments[2], arguments[3],
                              arguments[4], arguments[5]);
    if (threaded || result == 0)
        call_locked(KW_AFTER_FORK, 0, 0, 0, 0, 0);
    kw_unlock(&lock, mask);
    return result;
}

bool kw_is_outside(struct kw_range range)
{
    return kw_end(range) >= range.start && !kw_overlaps(range, kw_fixed.zone) &&
           !kw_overlaps(range, kw_between((uintptr_t)__ehdr_start, (uintptr_t)kw_stubs_end)) &&
           !kw_overlaps(range, kw_decoder_span) && !kw_protected_data_overlaps(range) &&
           !kw_strict_owner(range);
}

static long add_slot(const struct kw_domain *domain)
{
    if (!kw_fixed.pku)
        return -EINVAL;
    const struct kw_slot *slot = kw_domain_add_slot(domain);
    return slot ? (slot - domain->slots) << KW_SLOT_SHIFT : -ENOMEM;
}

static long operate(long operation, long a, long b, long c, long d, long e)
{
    struct kw_range range = {(uintptr_t)a, kw_page_up((size_t)b)};
    const struct kw_domain *domain =
        (unsigned long)a < kw_fixed.domain_count ? &kw_fixed.domains[a] : NULL;
    switch (operation) {
    case KW_START:
        return kw_start_inside();
    case KW_MAP_CODE:
        return kw_map_executable(range, (int)c, (int)(c >> 32), (int)d, (uint64_t)e);
    case KW_PROTECT_CODE:
        return kw_make_executable(range, (int)c);
    case KW_OBJECT_OPENED:
        return kw_object_opened((uintptr_t)a, (const char *)b, c);
    case KW_OBJECT_RELOCATED:
        return kw_protect_relocated(kw_object_with_base((uintptr_t)a));
    case KW_OBJECT_CLOSED:
        return kw_object_closed((uintptr_t)a);
    case KW_ADD_SLOT:
        return domain ? add_slot(domain) : -EINVAL;
    case KW_GATE_FOR:
        return domain ? kw_gate_for(domain, (uintptr_t)b) : -EINVAL;
    case KW_ADD_CALLBACK:
        return domain ? kw_callback_add(domain, (uintptr_t)b, (size_t)c) : -EINVAL;
    case KW_START_THREAD:
        return kw_start_thread((unsigned long)a, (uintptr_t)b, (uintptr_t)c, (uintptr_t)d,
                               (uintptr_t)e);
    case KW_INSTALL_FILTER:
        return kw_install_filter((unsigned)a, (uintptr_t)b);
    case KW_BEFORE_FORK:
        return kw_before_fork();
    case KW_AFTER_FORK:
        return kw_after_fork();
    default:
        return -EINVAL;
    }
}

long kw_dispatch(long operation, long a, long b, long c, long d, long e)
{
    /* Honest callers have blocked signals, and restore their mask. No handler may run in between.
     */
    uint64_t all = ~0UL;
    if (kw_fixed.pku &&
        kw_failed(kw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, 0, sizeof(all))))
        return -EPERM;
    long result = operate(operation, a, b, c, d, e);
    kw_workspace_reset();
    return result;
}
