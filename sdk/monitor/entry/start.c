/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/entry/start.h"

#include "sdk/monitor/base/cpu.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/core/domains/arenas.h"
#include "sdk/monitor/entry/grant.h"
#include "sdk/monitor/entry/helpers.h"
#include "sdk/monitor/entry/keys.h"
#include "sdk/monitor/entry/monitor_arena.h"
#include "sdk/monitor/entry/signal_stacks.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/memory/pages.h"
#include "sdk/monitor/memory/workspace.h"
#include "sdk/monitor/memory/zone.h"
#include "sdk/monitor/outside/actions.h"
#include "sdk/monitor/outside/confined/boot.h"
#include "sdk/monitor/outside/exec.h"
#include "sdk/monitor/outside/tls.h"

/* More than the monitor's own stacks need. */
#define OTHER_CLAIMS (1UL << 30)

/* Makes kw_fixed read-only, and seals the monitor. */
static void finish(void)
{
    struct kw_range grant = {(uintptr_t)kw_fixed.grant, kw_page_up(kw_fixed.grant->size)};
    long result = kw_mprotect((struct kw_range){(uintptr_t)&kw_fixed, sizeof(kw_fixed)}, PROT_READ);
    if (!kw_failed(result) && !kw_fixed.common_pkey)
        result = kw_close_runtime_gate();
    if (!kw_failed(result))
        result = kw_seal(kw_between((uintptr_t)__ehdr_start, (uintptr_t)kw_stubs_start));
    if (!kw_failed(result))
        result = kw_seal(grant);
    if (kw_failed(result))
        kw_refuse("can't seal the monitor: %s", kw_error_text(result));
}

bool kw_start(void)
{
    /* Its tables are large, and mostly stay empty. */
    uintptr_t data = kw_guarded_range().start;
    kw_syscall(SYS_madvise, data, (uintptr_t)kw_stubs_start - data, MADV_NOHUGEPAGE);
    if (!kw_grant_start_up())
        return false;
    kw_exec_start_up();
    kw_tls_start_up();
    kw_cpu_start_up();
    kw_keys_start_up();
    kw_runtimes_start_up();
    kw_register_pages(kw_between((uintptr_t)__ehdr_start, (uintptr_t)kw_stubs_end), NULL, NULL);
    kw_zone_start_up(kw_arenas_size() + KW_WORKSPACE_SIZE + OTHER_CLAIMS);
    kw_domain_create_monitor(&kw_fixed.domains[KW_MONITOR]);
    kw_signal_stacks_start_up();
    long result = kw_monitor(start, 0);
    if (result == KW_UNFIT_HELPER)
        kw_release_helper();
    if (kw_failed(result))
        kw_refuse("the monitor can't block signals");
    kw_actions_start_up();
    finish();
    return true;
}
