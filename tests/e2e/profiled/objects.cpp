// SPDX-License-Identifier: Apache-2.0
#include "tests/e2e/profiled/described.h"

long *objects_new()
{
    return new long(0x5ec2e75ec2e7);
}
