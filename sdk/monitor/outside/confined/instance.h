/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Under "on-violation: fail" a violation ends only the runtime's present instance. A thread holds
 * the instance while it is inside or uses its memory, but not during a callback. Once the instance
 * has failed nobody gets a new hold, and recovery.h replaces it when the last has gone.
 *
 * The runtime's written pages are copied once the library has loaded, and a recovery puts them
 * back, so no constructor runs again. A call that used no object of the old instance, and had not
 * yet called back, is made again. A lent descriptor stays open.
 */
#ifndef KEYWALL_MONITOR_OUTSIDE_CONFINED_INSTANCE_H
#define KEYWALL_MONITOR_OUTSIDE_CONFINED_INSTANCE_H

#include "sdk/monitor/inside/crossing.h"
#include "sdk/monitor/outside/confined/pages.h"
#include "sdk/monitor/report/report.h"

/* For the calling thread: at its first call, and again after a fork. */
void kw_fence_start(const struct kw_domain *domain);

/* Blocks all signals but those that a runtime's own work raises. Returns the mask as it was. */
uint64_t kw_hold_off_handlers(void);

/* False, with no hold, if the instance has failed. */
bool kw_instance_hold(const struct kw_domain *domain);
void kw_instance_release(const struct kw_domain *domain);

static inline bool kw_has_failed(const struct kw_domain *domain)
{
    return __atomic_load_n(&kw_runtimes[domain->number].has_failed, __ATOMIC_SEQ_CST);
}

/*
 * As kw_fault(). If the instance can fail, it does that instead, and the innermost crossing goes on
 * from its "escape". So these are only for code that has nothing else to undo on the way there.
 */
_Noreturn void kw_stop(const struct kw_violation *violation, const char *format, ...) KW_PRINTF(2);
_Noreturn void kw_stop_for(const struct kw_domain *domain, const char *what);
/* For a call whose instance has failed by another's doing. */
_Noreturn void kw_escape(struct kw_crossing *crossing);

/* As kw_violate() in audit mode, and otherwise as kw_stop(). */
#define kw_breach(...) (kw_asked(KW_GRANT_AUDIT) ? kw_violate(__VA_ARGS__) : kw_stop(__VA_ARGS__))

#endif
