/* SPDX-License-Identifier: Apache-2.0 */
#include "decode.h"
#include "source.h"

#include <png.h>

static void fail(png_structp png, const char *message)
{
    (void)message;
    png_longjmp(png, 1);
}

static void fill(png_structp png, png_bytep buffer, size_t size)
{
    if (read_source(png_get_io_ptr(png), buffer, size) != size)
        png_error(png, "the file ends");
}

static size_t read_rows(png_structp png, png_infop info, uint8_t *output)
{
    png_read_info(png, info);
    png_read_update_info(png, info);
    size_t row = png_get_rowbytes(png, info), total = row * png_get_image_height(png, info);

    for (size_t at = 0; at < total; at += row)
        png_read_row(png, output + at, NULL);
    png_read_end(png, NULL);
    return total;
}

size_t decode(const uint8_t *input, size_t size, uint8_t *output)
{
    struct source source = {.bytes = input, .size = size};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, fail, NULL);
    png_infop info = png_create_info_struct(png);
    volatile size_t total = 0;

    png_set_read_fn(png, &source, fill);
    if (!setjmp(png_jmpbuf(png)))
        total = read_rows(png, info, output);
    png_destroy_read_struct(&png, &info, NULL);
    return total;
}
