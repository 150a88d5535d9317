/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/learn.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/grant.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/gates/call.h"
#include "sdk/monitor/report/tally.h"

#include <fcntl.h>

static long must(long result)
{
    if (kw_failed(result))
        kw_refuse("can't keep the counts for keywall learn: %s", kw_error_text(result));
    return result;
}

void kw_tally_start_up(void)
{
    if (!kw_fixed.grant->tally_file.count)
        return;
    long file = must(kw_syscall(SYS_openat, AT_FDCWD, kw_strings_first(kw_fixed.grant->tally_file),
                                O_RDWR | O_CLOEXEC));
    kw_tally = (struct kw_tally *)must(
        kw_syscall(SYS_mmap, 0, sizeof(*kw_tally), PROT_READ | PROT_WRITE, MAP_SHARED, file));
    kw_syscall(SYS_close, file);
    for (struct kw_domain *domain = kw_fixed.domains; domain->rule; domain++) {
        kw_counted[domain->number].calls = &kw_tally->domains[domain->number].calls;
        kw_counted[domain->number].gate = domain->gate;
        domain->gate = (uintptr_t)kw_counting_gate;
        kw_origins[domain->number] = (uint16_t *)must(kw_map_anonymous(
            domain->heap.size / KW_GRAIN * sizeof(uint16_t), PROT_READ | PROT_WRITE));
    }
}
