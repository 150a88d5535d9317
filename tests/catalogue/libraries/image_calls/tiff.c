/* SPDX-License-Identifier: Apache-2.0 */
#include "calls.h"

#include <fcntl.h>
#include <tiffio.h>

static void get_fields(TIFF *tiff)
{
    uint16_t across = 0, down = 0, count = 0, *kinds = NULL;
    uint32_t length = 0;
    void *tables = NULL;

    TIFFGetFieldDefaulted(tiff, TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    TIFFGetField(tiff, TIFFTAG_JPEGTABLES, &length, &tables);
    printf("%d %d %d %u %d\n", across, down, count, length, TIFFGetField(tiff, 65000, &length));
}

void use(const struct file *file)
{
    TIFF *tiff = TIFFFdOpen(open(file->name, O_RDONLY), file->name, "rm");

    if (!tiff)
        return;
    get_fields(tiff);
    report("image", TIFFReadRGBAImage(tiff, 100, 70, (void *)canvas, 0));
    if (TIFFIsTiled(tiff) && TIFFTileSize(tiff) <= CANVAS) {
        report("tile", TIFFReadTile(tiff, canvas, 0, 0, 0, 0));
        report("raw", TIFFReadRawTile(tiff, 0, canvas, 100));
    } else if (!TIFFIsTiled(tiff) && TIFFStripSize(tiff) <= CANVAS) {
        report("strip", TIFFReadEncodedStrip(tiff, 0, canvas, -1));
        report("line", TIFFReadScanline(tiff, canvas, 0, 0));
    }
    TIFFClose(tiff);
}
