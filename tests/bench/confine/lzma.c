/* SPDX-License-Identifier: Apache-2.0 */
#include "decode.h"

#include <lzma.h>

size_t decode(const uint8_t *input, size_t size, uint8_t *output)
{
    lzma_stream stream = {.next_in = input, .avail_in = size};
    lzma_ret status = lzma_stream_decoder(&stream, UINT64_MAX, 0);

    stream.next_out = output;
    while (status == LZMA_OK) {
        stream.avail_out = PIECE;
        status = lzma_code(&stream, LZMA_FINISH);
    }
    lzma_end(&stream);
    return status == LZMA_STREAM_END ? stream.total_out : 0;
}
