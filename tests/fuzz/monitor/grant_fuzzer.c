/* SPDX-License-Identifier: Apache-2.0 */
/* The input is a grant. It is tried as it is, and with the size that it should have. */
#include "sdk/abi/grant.h"
#include "tests/fuzz/monitor/grant_model.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (grant_check(data, size) && size >= sizeof(struct kw_grant)) {
        struct kw_grant *grant = memcpy(malloc(size), data, size);
        grant->size = (uint32_t)size;
        grant_check(grant, size);
        free(grant);
    }
    return 0;
}
