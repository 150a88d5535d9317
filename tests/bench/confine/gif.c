/* SPDX-License-Identifier: Apache-2.0 */
#include "decode.h"
#include "source.h"

#include <gif_lib.h>

static int fill(GifFileType *gif, GifByteType *buffer, int size)
{
    return (int)read_source(gif->UserData, buffer, (size_t)size);
}

static size_t read_rows(GifFileType *gif, uint8_t *output)
{
    GifRecordType type;
    size_t total = 0;

    if (!DGifGetRecordType(gif, &type) || type != IMAGE_DESC_RECORD_TYPE || !DGifGetImageDesc(gif))
        return 0;
    for (int row = 0; row < gif->Image.Height; row++) {
        if (!DGifGetLine(gif, output + total, gif->Image.Width))
            return 0;
        total += (size_t)gif->Image.Width;
    }
    return total;
}

size_t decode(const uint8_t *input, size_t size, uint8_t *output)
{
    struct source source = {.bytes = input, .size = size};
    GifFileType *gif = DGifOpen(&source, fill, NULL);

    if (!gif)
        return 0;
    size_t total = read_rows(gif, output);

    DGifCloseFile(gif, NULL);
    return total;
}
