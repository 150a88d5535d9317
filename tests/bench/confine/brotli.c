/* SPDX-License-Identifier: Apache-2.0 */
#include "decode.h"

#include <brotli/decode.h>

size_t decode(const uint8_t *input, size_t size, uint8_t *output)
{
    BrotliDecoderState *state = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    BrotliDecoderResult status;
    uint8_t *next = output;

    do {
        size_t room = PIECE;

        status = BrotliDecoderDecompressStream(state, &size, &input, &room, &next, NULL);
    } while (status == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT);
    BrotliDecoderDestroyInstance(state);
    return status == BROTLI_DECODER_RESULT_SUCCESS ? (size_t)(next - output) : 0;
}
