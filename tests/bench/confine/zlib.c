/* SPDX-License-Identifier: Apache-2.0 */
#include "decode.h"

#define ZLIB_CONST
#include <zlib.h>

size_t decode(const uint8_t *input, size_t size, uint8_t *output)
{
    z_stream stream = {.next_in = input, .avail_in = (uInt)size};
    int status = inflateInit2(&stream, 16 + MAX_WBITS);

    stream.next_out = output;
    while (status == Z_OK) {
        stream.avail_out = PIECE;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END ? stream.total_out : 0;
}
