/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/start.h"

#include "sdk/monitor/code/decoder.h"
#include "sdk/monitor/code/objects.h"
#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/domains/tally.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/gates/stubs.h"
#include "sdk/monitor/operations.h"
#include "sdk/monitor/process/cpu.h"
#include "sdk/monitor/process/exec.h"
#include "sdk/monitor/process/grant.h"
#include "sdk/monitor/process/keys.h"
#include "sdk/monitor/process/levels.h"
#include "sdk/monitor/process/threads.h"
#include "sdk/monitor/process/zone.h"
#include "sdk/monitor/report.h"
#include "sdk/monitor/sdk/sdk.h"
#include "sdk/monitor/signals/actions.h"
#include "sdk/monitor/signals/stacks.h"

static bool started;

long kw_start_inside(void)
{
    if (started)
        return -EINVAL;
    started = true;
    if (kw_fixed.pku)
        kw_monitor_key_data();
    for (struct kw_domain *domain = kw_fixed.domains; domain->rule; domain++) {
        domain->gate = kw_fixed.pku ? kw_protect_gates[domain->number] : (uintptr_t)kw_view_gate;
        domain->callout = kw_fixed.pku ? kw_callouts[domain->number] : (uintptr_t)kw_view_callout;
        if (kw_is_strict(domain))
            domain->gate = kw_strict_gate(domain);
        kw_domain_create(domain);
    }
    kw_tally_start_up();
    kw_zone_finish();
    kw_levels_start_up();
    /* The hooks let the monitor map nothing before this. */
    kw_enrol();
    kw_stubs_start_up();
    kw_decoder_start_up();
    kw_objects_start_up();
    kw_strict_start_up();
    kw_threads_start_up();
    return 0;
}

bool kw_start(void)
{
    if (!kw_grant_start_up())
        return false;
    kw_exec_start_up();
    kw_cpu_start_up();
    kw_keys_start_up();
    kw_zone_start_up();
    kw_domain_create_monitor(&kw_fixed.domains[KW_MONITOR], (uintptr_t)kw_dispatch);
    kw_signal_stacks_start_up();
    if (kw_fixed.pku)
        kw_close_rights();
    if (kw_failed(kw_monitor(KW_START)))
        kw_refuse("the monitor can't block signals");
    kw_actions_start_up();
    kw_monitor_close();
    return true;
}
