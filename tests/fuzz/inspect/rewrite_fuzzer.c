/* SPDX-License-Identifier: Apache-2.0 */
/* The input is one byte that chooses the padding, and then a function's code. */
#include "sdk/inspect/testing/sample.h"
#include "tests/fuzz/inspect/exercise.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    size_t code_size = size - 1;
    uint8_t *image = malloc(SAMPLE_CODE + code_size);
    sample_write(image, data + 1, code_size, data[0] % 16 % code_size);
    exercise(image, SAMPLE_CODE + code_size);
    free(image);
    return 0;
}
