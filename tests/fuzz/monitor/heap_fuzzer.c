/* SPDX-License-Identifier: Apache-2.0 */
/* The input is one byte that chooses a heap, and then six for each operation on it. */
#include "tests/fuzz/monitor/heap_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    heap_play((struct input){data, size});
    return 0;
}
