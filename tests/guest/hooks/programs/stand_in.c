// SPDX-License-Identifier: Apache-2.0
#include "tests/guest/hooks/programs/stand_in.h"

#include <asm/unistd.h>
#include <linux/mman.h>

/* Leaves the witness open, so that ld.so can map libraries. The probe then closes it. */
unsigned la_version(unsigned version)
{
    const __u64 id = grant_id();

    if (!id)
        return 0;
    raw_call(__NR_mmap, WITNESS, PAGE, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE);
    /* A pending task may name no grant but its own. */
    if (enrol(id + 1, WITNESS, 'x') == 0 || enrol(id, WITNESS, 'a') != 0)
        raw_call(__NR_exit_group, KW_EXIT_REFUSED, 0, 0, 0);
    return version;
}
