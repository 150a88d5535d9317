/* SPDX-License-Identifier: Apache-2.0 */
#include "calls.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

enum { STRIDE = 512, ROWS = CANVAS / STRIDE, PLANE = ROWS / 4 };

static jmp_buf failed;
static JSAMPROW rows[ROWS];

static void fail(j_common_ptr jpeg)
{
    char message[JMSG_LENGTH_MAX];

    jpeg->err->format_message(jpeg, message);
    puts(message);
    longjmp(failed, 1);
}

static void show_progress(j_common_ptr jpeg)
{
    printf("%ld ", jpeg->progress->pass_counter);
}

static void offer_all_rows(j_decompress_ptr jpeg)
{
    while (jpeg->output_scanline < jpeg->output_height)
        jpeg_read_scanlines(jpeg, rows + jpeg->output_scanline, ROWS - jpeg->output_scanline);
}

static void cropped(j_decompress_ptr jpeg)
{
    JDIMENSION left = 20, width = 30;

    jpeg->out_color_space = JCS_RGB565;
    jpeg_start_decompress(jpeg);
    jpeg_crop_scanline(jpeg, &left, &width);
    jpeg_skip_scanlines(jpeg, 18);
    offer_all_rows(jpeg);
}

static void scan_by_scan(j_decompress_ptr jpeg)
{
    static struct jpeg_progress_mgr progress = {.progress_monitor = show_progress};

    jpeg->progress = &progress;
    jpeg->buffered_image = TRUE;
    jpeg->scale_denom = 4;
    jpeg_start_decompress(jpeg);
    while (!jpeg_input_complete(jpeg)) {
        jpeg_start_output(jpeg, jpeg->input_scan_number);
        offer_all_rows(jpeg);
        jpeg_finish_output(jpeg);
    }
}

static void raw(j_decompress_ptr jpeg)
{
    jpeg->raw_data_out = TRUE;
    jpeg_start_decompress(jpeg);
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW *first = rows + jpeg->output_scanline;
        JSAMPARRAY planes[] = {first, first + PLANE, first + 2L * PLANE, first + 3L * PLANE};

        jpeg_read_raw_data(jpeg, planes, 4 * DCTSIZE);
    }
}

/* Into memory that starts as the program's, and is too small. */
static void transcoded(j_decompress_ptr jpeg)
{
    static struct jpeg_compress_struct copy;
    static unsigned char *bytes;
    static unsigned long size;

    bytes = canvas;
    size = 1000;
    copy.err = jpeg->err;
    jvirt_barray_ptr *coefficients = jpeg_read_coefficients(jpeg);

    jpeg_create_compress(&copy);
    jpeg_mem_dest(&copy, &bytes, &size);
    jpeg_copy_critical_parameters(jpeg, &copy);
    jpeg_write_coefficients(&copy, coefficients);
    jpeg_finish_compress(&copy);
    jpeg_destroy((j_common_ptr)&copy);
    (void)fwrite(bytes, 1, size, stdout);
    if (bytes != canvas)
        free(bytes);
}

static void read_one_way(const struct file *file, void (*way)(j_decompress_ptr))
{
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors)};

    errors.error_exit = fail;
    jpeg_create_decompress(&jpeg);
    if (!setjmp(failed)) {
        jpeg_mem_src(&jpeg, file->bytes, file->size);
        jpeg_read_header(&jpeg, TRUE);
        if (jpeg.image_width < STRIDE / 4 && jpeg.image_height < PLANE - 4 * DCTSIZE)
            way(&jpeg);
    }
    jpeg_destroy((j_common_ptr)&jpeg);
    report("warnings", errors.num_warnings);
}

void use(const struct file *file)
{
    for (size_t row = 0; row < ROWS; row++)
        rows[row] = canvas + row * STRIDE;
    read_one_way(file, cropped);
    read_one_way(file, scan_by_scan);
    read_one_way(file, raw);
    read_one_way(file, transcoded);
}
