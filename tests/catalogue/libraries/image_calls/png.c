/* SPDX-License-Identifier: Apache-2.0 */
#include "calls.h"

#include <png.h>

enum { STRIDE = 1024, ROWS = CANVAS / STRIDE };
enum way { BY_ROW, WIDENED_WITHOUT_UPDATE, WHOLE, WATCHED, PROGRESSIVE, WAYS };

static void simplified(const struct file *file, png_uint_32 format, png_int_32 stride)
{
    png_image image = {.version = PNG_IMAGE_VERSION};
    int status = png_image_begin_read_from_file(&image, file->name);

    image.format = format;
    if (status && image.width <= STRIDE / 8 && image.height < ROWS)
        status = png_image_finish_read(&image, NULL, canvas + STRIDE, stride, canvas);
    png_image_free(&image);
    report(image.message, status);
}

static void watch(png_structp png, png_uint_32 row, int pass)
{
    (void)png;
    printf("%d:%02x ", pass, canvas[row ? (row - 1) * STRIDE : 0]);
}

static void start(png_structp png, png_infop info)
{
    printf("%zu bytes a row\n", png_get_rowbytes(png, info));
    png_set_interlace_handling(png);
    png_start_read_image(png);
}

static void combine(png_structp png, png_bytep pixels, png_uint_32 row, int pass)
{
    (void)pass;
    png_progressive_combine_row(png, canvas + (size_t)row * STRIDE, pixels);
}

static void read_rows(png_structp png, png_infop info, enum way way)
{
    png_bytep rows[ROWS];

    for (size_t row = 0; row < ROWS; row++)
        rows[row] = canvas + row * STRIDE;
    if (way == WATCHED)
        png_set_read_status_fn(png, watch);
    png_read_info(png, info);
    int passes = png_set_interlace_handling(png);
    png_uint_32 height = png_get_image_height(png, info);

    if (way != BY_ROW) {
        png_set_expand(png);
        png_set_gray_to_rgb(png);
    }
    if (way >= WHOLE) {
        png_read_update_info(png, info);
        png_read_image(png, rows);
    }
    while (way < WHOLE && passes--)
        png_read_rows(png, rows, NULL, height);
    png_read_end(png, info);
}

static void read_one_way(const struct file *file, enum way way)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    FILE *stream = fopen(file->name, "rb");

    png_set_user_limits(png, STRIDE / 8, ROWS);
    if (setjmp(png_jmpbuf(png))) {
        puts("failed");
    } else if (way == PROGRESSIVE) {
        png_set_progressive_read_fn(png, NULL, start, combine, NULL);
        png_process_data(png, info, file->bytes, file->size);
    } else {
        png_init_io(png, stream);
        read_rows(png, info, way);
    }
    png_destroy_read_struct(&png, &info, NULL);
    report("rows", ftell(stream));
    (void)fclose(stream);
}

void use(const struct file *file)
{
    simplified(file, PNG_FORMAT_RGBA, 0);
    simplified(file, PNG_FORMAT_LINEAR_RGB_ALPHA, -STRIDE / 2);
    simplified(file, PNG_FORMAT_RGBA_COLORMAP, 0);
    for (enum way way = 0; way < WAYS; way++)
        read_one_way(file, way);
}
