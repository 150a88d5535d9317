/* SPDX-License-Identifier: Apache-2.0 */
#include "decode.h"
#include "source.h"

#include <tiffio.h>

static tmsize_t fill(thandle_t source, void *buffer, tmsize_t size)
{
    return (tmsize_t)read_source(source, buffer, (size_t)size);
}

static toff_t length(thandle_t source)
{
    return ((struct source *)source)->size;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    struct source *source = handle;

    source->at = offset + (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? source->at : source->size);
    return source->at;
}

static int finish(thandle_t source)
{
    (void)source;
    return 0;
}

size_t decode(const uint8_t *input, size_t size, uint8_t *output)
{
    struct source source = {.bytes = input, .size = size};
    tmsize_t total = 0, count = 0;

    TIFFSetErrorHandler(NULL);
    TIFF *tiff = TIFFClientOpen("file", "r", &source, fill, fill, seek, finish, length, NULL, NULL);
    if (!tiff)
        return 0;
    tmsize_t room = TIFFStripSize(tiff);

    for (uint32_t strip = 0, strips = TIFFNumberOfStrips(tiff); strip < strips; strip++) {
        count = TIFFReadEncodedStrip(tiff, strip, output + total, room);
        if (count < 0)
            break;
        total += count;
    }
    TIFFClose(tiff);
    return count < 0 ? 0 : (size_t)total;
}
