/* SPDX-License-Identifier: Apache-2.0 */
/* The input is a whole ELF file. The padding of its header seeds the changes to its tables. */
#include "tests/fuzz/monitor/image_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct kw_image image;
    if (!image_load(&image, data, size))
        return 0;
    image_walk(&image);
    image_scramble(&image, data[EI_PAD] << 16 | size);
    image_walk(&image);
    image_unload(&image);
    return 0;
}
