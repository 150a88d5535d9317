/* SPDX-License-Identifier: Apache-2.0 */
/* png-decode FILE: decodes a PNG file, and prints its size and a checksum of its pixels. */
#include <png.h>
#include <stdio.h>
#include <string.h>

static void read_bytes(png_structp png, png_bytep bytes, size_t size)
{
    if (fread(bytes, 1, size, png_get_io_ptr(png)) != size)
        png_error(png, "the file ends early");
}

static void complain(png_structp png, png_const_charp message)
{
    printf("error: %s\n", message);
    png_longjmp(png, 1);
}

static void describe(png_structp png, png_infop info)
{
    png_uint_32 width, height;
    int depth, colour;
    unsigned long sum = 0;
    png_get_IHDR(png, info, &width, &height, &depth, &colour, NULL, NULL, NULL);
    png_bytepp rows = png_get_rows(png, info);
    size_t row_size = png_get_rowbytes(png, info);
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < row_size; x++)
            sum = sum * 31 + rows[y][x];
    }
    printf("%u x %u, depth %d, colour %d, sum %lx\n", width, height, depth, colour, sum);
}

static void decode(FILE *file)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, complain, NULL);
    png_infop info = png_create_info_struct(png);
    if (setjmp(png_jmpbuf(png)) == 0) {
        png_set_read_fn(png, file, read_bytes);
        png_read_png(png, info, PNG_TRANSFORM_EXPAND, NULL);
        describe(png, info);
    }
    png_free(png, memset(png_malloc(png, 64), 1, 64));
    png_destroy_read_struct(&png, &info, NULL);
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(arguments[i], "rb");
        if (!file)
            return 1;
        decode(file);
        if (fclose(file) != 0)
            return 1;
    }
    return 0;
}
