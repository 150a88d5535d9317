/* SPDX-License-Identifier: Apache-2.0 */
/* Where every call to a detour arrives, with its caller's rights, and what happens to it outside.
 */
#include "sdk/monitor/base/call.h"
#include "sdk/monitor/base/profile.h"
#include "sdk/monitor/gates/call.h"
#include "sdk/monitor/gates/handlers.h"
#include "sdk/monitor/inside/callbacks.h"
#include "sdk/monitor/inside/crossing.h"
#include "sdk/monitor/inside/described.h"
#include "sdk/monitor/lookup/detours.h"
#include "sdk/monitor/outside/confined/calls.h"
#include "sdk/monitor/outside/crossings.h"
#include "sdk/monitor/report/report.h"
#include "sdk/monitor/report/violation.h"

/* The half of a protected library's callback that runs outside. */
static uintptr_t arrive(const struct kw_detour *detour, struct kw_call *call)
{
    struct kw_crossing crossing;
    kw_crossing_begin(&crossing, detour->domain, call->selector >> 32);
    struct kw_thrown caught = kw_call_catching(call, detour->target, 0);
    kw_loans_settle(&crossing);
    kw_crossing_end(&crossing);
    kw_thrown_outside = caught;
    return 0;
}

uintptr_t kw_detoured(struct kw_call *call)
{
    const struct kw_detour *detour = kw_detour_selected(call->selector);
    if (detour->role == KW_ROLE_PROTECTED)
        return kw_described_call(detour, call);
    if (kw_is_confined(detour->domain) && detour->role == KW_ROLE_CALLBACK)
        return detour->target;
    if (kw_is_confined(detour->domain)) {
        kw_confined_call(detour, call);
        return 0;
    }
    bool inside = kw_contains(detour->domain->stacks, (uintptr_t)call);
    if (call->selector & KW_CALLED_OUT)
        return arrive(detour, call);
    return inside ? kw_callback_leave(detour, call) : detour->target;
}
