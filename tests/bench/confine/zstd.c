/* SPDX-License-Identifier: Apache-2.0 */
#include "decode.h"

#include <zstd.h>

size_t decode(const uint8_t *input, size_t size, uint8_t *output)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    ZSTD_inBuffer from = {.src = input, .size = size};
    ZSTD_outBuffer to = {.size = PIECE};
    size_t status, total = 0;

    do {
        to.dst = output + total;
        to.pos = 0;
        status = ZSTD_decompressStream(context, &to, &from);
        total += to.pos;
    } while (status && !ZSTD_isError(status) && to.pos == PIECE);
    ZSTD_freeDCtx(context);
    return status ? 0 : total;
}
