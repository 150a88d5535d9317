/* SPDX-License-Identifier: Apache-2.0 */
/* Finding and reading the grant, and deciding whether it applies to this program. */
#ifndef KEYWALL_MONITOR_GRANT_H
#define KEYWALL_MONITOR_GRANT_H

#include "sdk/abi/hook_calls.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/process/environment.h"
#include "sdk/monitor/state.h"

/* Fills in the grant and the domains' rules. False if no policy applies to this program. */
bool kw_grant_start_up(void);

/* For the calls that answer a byte at a time. False without hooks, or if they match no policy. */
bool kw_ask_hooks(enum kw_hook_call call, uint64_t *answer);

bool kw_grant_names_program(struct kw_file_id program);

static inline const char *kw_strings_first(struct kw_strings strings)
{
    return (const char *)kw_fixed.grant + strings.offset;
}

static inline const char *kw_strings_next(const char *text)
{
    return text + strlen(text) + 1;
}

#endif
