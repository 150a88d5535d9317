/* SPDX-License-Identifier: Apache-2.0 */
/* The input is a whole ELF file: headers, unwind data, symbols and code. */
#include "tests/fuzz/inspect/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    exercise(data, size);
    return 0;
}
