/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A client of the store. It doesn't link to the library: the policy names that.
 *
 *     truncate -s 1M /tmp/kvstore
 *     keywall run --policy kvstore.yaml -- ./kv colour=red colour
 */
#include "store.h"

#include <keywall.h>
#include <stdio.h>
#include <string.h>

int main(int count, char **arguments)
{
    static const char *const outcomes[] = {"stored", "too long or empty", "not found", "no room",
                                           "rate limited"};
    int error = kw_domain_request("kvstore", 0);
    if (error) {
        (void)fprintf(stderr, "kv: %s\n", kw_strerror(error));
        return 1;
    }
    for (int i = 1; i < count; i++) {
        const char *key = arguments[i];
        size_t size = strcspn(key, "=");
        const char *wanted = key[size] ? key + size + 1 : NULL;
        char value[STORE_TEXT_MAX];
        long result = wanted ? KW_GATE("kvstore", store_put)(key, size, wanted, strlen(wanted))
                             : KW_GATE("kvstore", store_get)(key, size, value);
        if (wanted || result < 0)
            puts(outcomes[-result]);
        else
            printf("%.*s\n", (int)result, value);
    }
    return kw_domain_release("kvstore") == KW_OK ? 0 : 1;
}
