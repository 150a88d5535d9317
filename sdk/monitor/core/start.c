/* SPDX-License-Identifier: Apache-2.0 */
/* The part of start-up that needs the monitor's rights. */
#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/core/code/decoder.h"
#include "sdk/monitor/core/code/first_objects.h"
#include "sdk/monitor/core/domains/arenas.h"
#include "sdk/monitor/core/domains/mirrors.h"
#include "sdk/monitor/core/domains/strict.h"
#include "sdk/monitor/core/enrol.h"
#include "sdk/monitor/core/fork.h"
#include "sdk/monitor/core/learn.h"
#include "sdk/monitor/core/levels.h"
#include "sdk/monitor/core/operations.h"
#include "sdk/monitor/core/threads.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/gates/stubs.h"
#include "sdk/monitor/lookup/runtimes.h"
#include "sdk/monitor/memory/pages.h"
#include "sdk/monitor/memory/workspace.h"
#include "sdk/monitor/memory/zone.h"

/* A blind library must be able to read its thread's fence, for the kernel's sake. */
static void prepare_lowerings(void)
{
    for (struct kw_domain *domain = kw_fixed.domains; domain->rule; domain++) {
        if (!kw_is_confined(domain))
            continue;
        if (kw_fixed.private_frames)
            domain->inside |= KW_NO_WRITE(kw_fixed.common_pkey);
        uint32_t programs = kw_is_blind(domain) ? 0 : ~kw_fixed.ours;
        kw_lowerings[domain->number] = (struct kw_lowering){
            (kw_fixed.ours & ~domain->inside) | programs, programs, domain->arena};
    }
    struct kw_range fences = {(uintptr_t)kw_fences, sizeof(kw_fences)};
    long result =
        kw_fixed.has_blind ? kw_key_pages(fences, PROT_READ | PROT_WRITE, kw_fixed.common_pkey) : 0;
    if (kw_failed(result))
        kw_refuse("can't protect the monitor's data: %s", kw_error_text(result));
}

long kw_serve_start(const struct kw_start_request *request)
{
    (void)request;
    const struct kw_back_end *back_end = &kw_fixed.back_end;
    long result = kw_key_pages(kw_guarded_range(), PROT_READ | PROT_WRITE, kw_fixed.guarded_pkey);
    if (kw_failed(result))
        kw_refuse("can't protect the monitor's data: %s", kw_error_text(result));
    for (struct kw_domain *domain = kw_fixed.domains; domain->rule; domain++) {
        domain->gate = (kw_is_strict(domain) ? back_end->strict_gates
                                             : back_end->protect_gates)[domain->number];
        domain->callout = back_end->callouts[domain->number];
        kw_domain_create(domain);
    }
    prepare_lowerings();
    kw_tally_start_up();
    kw_workspace_start_up();
    kw_zone_finish();
    kw_mirrors_start_up();
    kw_levels_start_up();
    /* The hooks let the monitor map nothing before this. */
    kw_enrol();
    kw_stubs_start_up();
    kw_decoder_start_up();
    if (!kw_objects_start_up())
        return KW_UNFIT_HELPER;
    kw_strict_start_up();
    kw_threads_start_up();
    kw_forks_start_up();
    return 0;
}
