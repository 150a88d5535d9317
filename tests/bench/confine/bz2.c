/* SPDX-License-Identifier: Apache-2.0 */
#include "decode.h"

#include <bzlib.h>

size_t decode(const uint8_t *input, size_t size, uint8_t *output)
{
    bz_stream stream = {.next_in = (char *)input, .avail_in = (unsigned)size};
    int status = BZ2_bzDecompressInit(&stream, 0, 0);

    stream.next_out = (char *)output;
    while (status == BZ_OK && !stream.avail_out) {
        stream.avail_out = PIECE;
        status = BZ2_bzDecompress(&stream);
    }
    BZ2_bzDecompressEnd(&stream);
    return status == BZ_STREAM_END ? stream.total_out_lo32 : 0;
}
