// SPDX-License-Identifier: Apache-2.0
/* The monitor's calls to the hooks, made well and badly. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/guest/hooks/programs/probe.h"

static int enrol_again(const char *mark)
{
    return (int)enrol(grant_id(), WITNESS, *mark);
}

static int enrol_other_grant(const char *mark)
{
    return (int)enrol(grant_id() + 1, WITNESS, *mark);
}

static int enrol_open_witness(const char *mark)
{
    return (int)enrol(grant_id(), (__u64)mark, *mark);
}

static int enrol_unmapped(const char *unused)
{
    (void)unused;
    return (int)hook_call(KW_CALL_ENROL, PAGE);
}

/* Each claims another grant, which the hooks must correct. */
static int send_events(const char *count)
{
    struct kw_event event = {.header.grant_id = 999,
                             .outcome = KW_OUTCOME_FAULT,
                             .cause = KW_CAUSE_WRITE,
                             .detail = "from the probe"};

    for (long left = strtol(count, NULL, 10); left > 0; left--) {
        const long answer = hook_call(KW_CALL_EVENT, (long)&event);

        if (answer != KW_ANSWER_DONE)
            return (int)answer;
    }
    return 0;
}

const struct action call_actions[] = {
    {"enrol", enrol_again},
    {"enrol-other-grant", enrol_other_grant},
    {"enrol-open-witness", enrol_open_witness},
    {"enrol-unmapped", enrol_unmapped},
    {"events", send_events},
    {NULL, NULL},
};
