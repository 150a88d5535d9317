# SPDX-License-Identifier: Apache-2.0
"""The libraries that read pictures and fonts."""

from functools import partial

from tests.catalogue.libraries.entry import Entry, Sample
from tests.catalogue.libraries.pictures import picture
from tests.support import TESTBIN

PPM = Sample("a.ppm", partial(picture, 93, 61))
OTHER = Sample("b.ppm", partial(picture, 93, 61, seed=2))
GREY = Sample("a.pgm", "ppmtopgm b.ppm", (OTHER,))
FEW_COLOURS = Sample("few.ppm", "pnmdepth 1 a.ppm | pnmdepth 255", (PPM,))


def made(name, script, *needs):
    """One of a format's lesser kinds, with fewer bad files than its main one."""
    return Sample(name, script, (PPM, *needs), damaged=1, truncated=1)


PNG = Sample("a.png", "pnmtopng -gamma 0.45 -size '2835 2835 1' a.ppm", (PPM,))
PNGS = (
    PNG,
    made("alpha.png", "pnmtopng -interlace -alpha a.pgm a.ppm", GREY),
    made("palette.png", "pnmtopng -transparent black few.ppm", FEW_COLOURS),
    made("deep.png", "pnmdepth 65535 a.pgm | pnmtopng -force", GREY),
)
JPEG = Sample("a.jpg", "cjpeg a.ppm | wrjpgcom -comment Walls", (PPM,))
JPEGS = (
    JPEG,
    made("progressive.jpg", "cjpeg -progressive -sample 1x1 a.ppm"),
    made("grey.jpg", "cjpeg -grayscale -arithmetic -restart 1 a.ppm"),
)
WEBP = Sample("a.webp", "cwebp -quiet a.ppm -o -", (PPM,))
WEBPS = (WEBP, made("lossless.webp", "cwebp -quiet -lossless alpha.png -o -", PNGS[1]))
FILM = made("film.webp", "img2webp a.ppm -lossy b.ppm -o out >&2; cat out", OTHER)
TIFF = Sample("a.tif", "pnmtotiff -truecolor -lzw -output out a.ppm; cat out", (PPM,))
TIFFS = (
    TIFF,
    made("tiled.tif", "tiffcp -c zip -t -w 32 -l 32 -B a.tif out; cat out", TIFF),
    made("jpeg.tif", "tiffcp -c jpeg -r 16 a.tif out; cat out", TIFF),
    made("palette.tif", "pnmtotiff -packbits -output out few.ppm; cat out", FEW_COLOURS),
    # A damaged one leaves rows unwritten, and programs then print uninitialised memory.
    Sample("fax.tif", "pgmtopbm -thr a.pgm | pnmcut 0 0 88 60 | pnmtotiff -g4", (GREY,), 0),
)
GIF = Sample("a.gif", "pnmdepth 5 a.ppm | ppmtogif -comment Walls", (PPM,))
GIFS = (GIF, made("interlaced.gif", "ppmtogif -interlace -transparent black few.ppm", FEW_COLOURS))
FONT = Sample("a.ttf", "cat /usr/share/fonts/truetype/dejavu/DejaVuSansMono-Bold.ttf")
PILLOW = "python3 $HERE/pillow_user.py {files}"


def calls(library, name, samples):
    """A program of image_calls, for what Debian's don't use."""
    return Entry(library, f"{name}-calls", f"{TESTBIN}/{name}-calls {{files}}", samples)


# It prints uninitialised numbers for a file whose resolution is damaged.
PNGINFO = "$RUN pnginfo -D {file} >all; status=$?; grep -av Resolution all; rm all; exit $status"

ENTRIES = [
    Entry("libpng16.so.16", "pnginfo", PNGINFO, (PNG,)),
    Entry("libpng16.so.16", "pngtopnm", "pngtopnm -verbose {file}", PNGS),
    Entry("libpng16.so.16", "pnmtopng", "pnmtopng -interlace {file}", (PPM,), encodes=True),
    Entry("libjpeg.so.62", "djpeg", "djpeg -verbose {file}", JPEGS),
    Entry("libjpeg.so.62", "jpegtran", "jpegtran -copy all -rotate 90 -optimize {file}", JPEGS),
    Entry("libjpeg.so.62", "cjpeg", "cjpeg -progressive {file}", (PPM,), encodes=True),
    Entry("libjpeg.so.62", "tiffcp", "tiffcp -c jpeg -r 32 {file} out", TIFFS[2:3]),
    Entry("libjpeg.so.62", "Pillow", PILLOW, JPEGS),
    Entry("libwebp.so.7", "dwebp", "dwebp -mt {file} -o out.png", WEBPS),
    Entry("libwebp.so.7", "cwebp", "cwebp -mt -crop 2 2 64 48 {file} -o out", (PPM,), encodes=True),
    Entry("libwebp.so.7", "gif2webp", "gif2webp -mixed {file} -o out", GIFS[:1], encodes=True),
    Entry("libwebp.so.7", "Pillow", PILLOW, (*WEBPS, FILM)),
    # For the JPEG one, "-d" would print bytes of libtiff's heap that nothing has set.
    Entry("libtiff.so.6", "tiffinfo", "tiffinfo -c -d -s {files}", (*TIFFS[:2], *TIFFS[3:])),
    Entry("libtiff.so.6", "tiffcp", "tiffcp -c lzw:2 -s {file} out", TIFFS[:3]),
    Entry("libtiff.so.6", "tiff2rgba", "tiff2rgba -b {file} out", TIFFS[1:4]),
    Entry("libtiff.so.6", "Pillow", PILLOW, TIFFS),
    Entry("libgif.so.7", "gif2rgb", "gif2rgb -1 {file}", GIFS),
    Entry("libgif.so.7", "giftext", "giftext -c -e {file}", GIFS),
    Entry("libgif.so.7", "giftool", "giftool -i on <{file}", GIFS[:1]),
    Entry("libgif.so.7", "gif2webp", "gif2webp {file} -o out", GIFS[1:]),
    Entry("libfreetype.so.6", "fc-scan", "fc-scan {files}", (FONT,)),
    Entry("libfreetype.so.6", "ftdump", "ftdump -n -t {file}", (FONT,)),
    Entry("libfreetype.so.6", "Pillow", PILLOW, (FONT,)),
    calls("libpng16.so.16", "png", PNGS),
    calls("libjpeg.so.62", "jpeg", JPEGS),
    calls("libwebp.so.7", "webp", WEBPS),
    calls("libtiff.so.6", "tiff", TIFFS),
    calls("libfreetype.so.6", "freetype", (FONT,)),
]
