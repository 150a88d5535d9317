/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/base/pattern.h"

#include <stddef.h>

/* No "*" crosses a slash, so only the latest one ever needs to take more. */
bool kw_pattern_matches(const char *pattern, const char *path)
{
    const char *after_star = NULL;
    const char *resume = NULL;
    for (const char *at = path; *at;) {
        bool hidden = *at == '.' && (at == path || at[-1] == '/');
        if (*pattern == '*' && !hidden) {
            after_star = ++pattern;
            resume = at;
        } else if (*pattern == '?' ? *at != '/' && !hidden : *pattern == *at) {
            after_star = *at == '/' ? NULL : after_star;
            pattern++;
            at++;
        } else if (after_star && *resume != '/') {
            pattern = after_star;
            at = ++resume;
        } else {
            return false;
        }
    }
    while (*pattern == '*')
        pattern++;
    return !*pattern;
}

bool kw_tls_lists(const struct kw_tls_rule *rule, const char *path)
{
    kw_each_pattern (pattern, rule) {
        if (kw_pattern_matches(pattern, path))
            return true;
    }
    return false;
}
