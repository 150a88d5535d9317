/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/e2e/sign/arm64/change.h"

void change_in_library(void)
{
    getpid();
    SAVED_RETURN_ADDRESS = (uintptr_t)diverted;
}
