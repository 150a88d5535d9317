/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/report/findings.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/report/tally.h"

#define SAMPLES 8

static bool is_alike(const struct kw_finding *known, const struct kw_finding *finding)
{
    bool number_varies = finding->kind == KW_FOUND_WRITE || finding->kind == KW_FOUND_BUSY;
    return known->kind == finding->kind && known->argument == finding->argument &&
           known->kept == finding->kept && known->field == finding->field &&
           (number_varies || known->number == finding->number) &&
           memcmp(known->function, finding->function, sizeof(known->function)) == 0 &&
           memcmp(known->text, finding->text, sizeof(known->text)) == 0;
}

void kw_tally_finding(const struct kw_finding *finding)
{
    struct kw_finding *place = NULL;
    size_t alike = 0;
    if (!kw_tally)
        return;
    for (size_t i = 0; i < kw_min(kw_tally->finding_count, KW_TALLY_FINDINGS); i++) {
        struct kw_finding *known = &kw_tally->findings[i];
        if (!is_alike(known, finding))
            continue;
        bool same_call =
            finding->kind > KW_FOUND_BUSY ||
            memcmp(known->arguments, finding->arguments, sizeof(known->arguments)) == 0;
        if (same_call || !place || known->number < place->number)
            place = known;
        alike += same_call ? SAMPLES : 1;
        if (same_call)
            break;
    }
    if (alike >= SAMPLES && place->number >= finding->number)
        return;
    if (alike < SAMPLES) {
        __u64 at = __atomic_fetch_add(&kw_tally->finding_count, 1, __ATOMIC_RELAXED);
        if (at >= KW_TALLY_FINDINGS)
            return;
        place = &kw_tally->findings[at];
    }
    struct kw_finding filling = *finding;
    filling.kind = 0;
    *place = filling;
    __atomic_store_n(&place->kind, finding->kind, __ATOMIC_RELEASE);
}
