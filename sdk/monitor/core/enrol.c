/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/enrol.h"

#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/core/levels.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/shadow.h"
#include "sdk/monitor/lookup/strict.h"
#include "sdk/monitor/lookup/witness.h"
#include "sdk/monitor/outside/actions.h"
#include "sdk/monitor/report/report.h"

static void count_libraries(const struct kw_domain *domain, struct kw_enrolled_domain *enrolled)
{
    kw_each_library (library) {
        if (library->domain == domain && library->enclosed) {
            enrolled->libraries_loaded++;
            enrolled->data_size += library->object->image.data.size;
        }
    }
}

static void count_strict(const struct kw_domain *domain, struct kw_enrolled_domain *enrolled)
{
    /* Everyone can read a page without a key, so it is a witness of nothing. */
    if (kw_is_keyless(domain))
        enrolled->witness = 0;
    enrolled->data_size += kw_stricts[domain->number].shared.size;
    kw_each_private_library (domain, library) {
        enrolled->libraries_loaded++;
        enrolled->data_size += library->image.data.size;
    }
}

void kw_enrol(void)
{
    struct kw_enrolment enrolment = {
        .witness = kw_domain_witness(&kw_fixed.domains[KW_MONITOR]),
        .backend = kw_fixed.back_end.id,
        .domain_count = kw_fixed.domain_count,
        .guards =
            {
                .rights = kw_fixed.ours,
                .private_frames = kw_fixed.private_frames,
                .confines = kw_fixed.common_pkey != 0,
                .signal_handler = kw_monitor_action(0).handler,
                .signal_restorer = kw_monitor_action(0).restorer,
                .zone_start = kw_fixed.zone.start,
                .zone_size = kw_fixed.sealed ? kw_fixed.zone.size : 0,
            },
    };
    memcpy(enrolment.policy, kw_fixed.grant->policy, sizeof(enrolment.policy));
    kw_each_domain (domain) {
        struct kw_enrolled_domain *enrolled = &enrolment.domains[domain->number];
        *enrolled = (struct kw_enrolled_domain){
            .kind = domain->rule->kind,
            .outside = domain->rule->outside,
            .pkey = domain->pkey,
            .witness = kw_domain_witness(domain),
            .denied_syscalls = domain->rule->denied_syscalls,
            .arena_start = domain->arena.start,
            .arena_size = domain->arena.size,
        };
        memcpy(enrolled->name, domain->rule->name, sizeof(enrolled->name));
        kw_describe_level(domain, enrolled);
        count_libraries(domain, enrolled);
        count_strict(domain, enrolled);
    }
    if (kw_fixed.shadow_no_write) {
        enrolment.returns = KW_RETURNS_SHADOW;
        enrolment.covered_functions = kw_min(kw_shadow_covered, KW_MAX_COVERED);
    }
    if (!kw_submit(&enrolment.header, KW_REPORT_ENROLMENT, sizeof(enrolment)))
        kw_refuse("the hooks refused the monitor's enrolment under policy \"%s\"",
                  kw_fixed.grant->policy);
}
