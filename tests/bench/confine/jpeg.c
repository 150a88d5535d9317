/* SPDX-License-Identifier: Apache-2.0 */
#include "decode.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

static jmp_buf failed;

static void fail(j_common_ptr jpeg)
{
    (void)jpeg;
    longjmp(failed, 1);
}

static void fail_on_warning(j_common_ptr jpeg, int level)
{
    if (level < 0)
        fail(jpeg);
}

static size_t read_rows(j_decompress_ptr jpeg, uint8_t *output)
{
    uint8_t *row = output;

    jpeg_read_header(jpeg, TRUE);
    jpeg_start_decompress(jpeg);
    while (jpeg->output_scanline < jpeg->output_height) {
        jpeg_read_scanlines(jpeg, &row, 1);
        row += (size_t)jpeg->output_width * (size_t)jpeg->output_components;
    }
    jpeg_finish_decompress(jpeg);
    return (size_t)(row - output);
}

size_t decode(const uint8_t *input, size_t size, uint8_t *output)
{
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors)};
    volatile size_t total = 0;

    errors.error_exit = fail;
    errors.emit_message = fail_on_warning;
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, input, size);
    if (!setjmp(failed))
        total = read_rows(&jpeg, output);
    jpeg_destroy_decompress(&jpeg);
    return total;
}
