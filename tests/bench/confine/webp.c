/* SPDX-License-Identifier: Apache-2.0 */
#include "decode.h"

#include <webp/decode.h>

size_t decode(const uint8_t *input, size_t size, uint8_t *output)
{
    WebPBitstreamFeatures features;

    if (WebPGetFeatures(input, size, &features) != VP8_STATUS_OK)
        return 0;
    size_t total = 3 * (size_t)features.width * (size_t)features.height;

    return WebPDecodeRGBInto(input, size, output, total, 3 * features.width) ? total : 0;
}
