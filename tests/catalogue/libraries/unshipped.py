# SPDX-License-Identifier: Apache-2.0
"""Libraries that have no shipped profile. `learn --confine` sees only an entry's first sample."""

import io
import json
import math
import wave
from functools import partial

from tests.catalogue.libraries.entry import Entry, Sample
from tests.catalogue.libraries.image_entries import GREY, JPEG, PPM, made
from tests.catalogue.libraries.text_samples import BINARY, TEXT


def sound(channels, rate, frames):
    values = (int(9000 * math.sin(i * i / 9000)) for i in range(channels * frames))
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((channels, 2, rate, frames, "NONE", ""))
        file.writeframes(b"".join(value.to_bytes(2, "little", signed=True) for value in values))
    return content.getvalue()


def records(count):
    rows = [{"id": i, "name": "wäll" * (i % 9), "tags": [i / 7, None]} for i in range(count)]
    return json.dumps(rows).encode()


MONO = Sample("mono.wav", partial(sound, 1, 8000, 6000))
STEREO = Sample("stereo.wav", partial(sound, 2, 44100, 20000))
JSONS = (Sample("few.json", partial(records, 3)), Sample("many.json", partial(records, 400)))
PHOTO = Sample("a.jpg", "exif -c --ifd 0 -t Make --set-value Walls -o b a.jpg >&2; cat b", (JPEG,))


def sounds(suffix, script):
    """The script encodes $in."""
    return tuple(
        Sample(one.name.replace("wav", suffix), f"in={one.name}; {script}", (one,))
        for one in (MONO, STEREO)
    )


UNSHIPPED = (
    Entry(
        "liblz4.so.1",
        "bsdcat",
        "bsdcat {file}",
        (
            Sample("a.lz4", "lz4 -c text", (TEXT,)),
            Sample("b.lz4", "lz4 -B4 -BD -c binary", (BINARY,)),
        ),
    ),
    Entry(
        "libvorbisfile.so.3",
        "oggdec",
        "oggdec -Q -o - {file}",
        sounds("ogg", "oggenc -Q -s 1 -o - $in"),
    ),
    Entry("libmpg123.so.0", "mpg123", "mpg123 -q -s {file}", sounds("mp3", "lame --quiet $in -")),
    Entry(
        "libsndfile.so.1",
        "sndfile-convert",
        "sndfile-convert -pcm16 {file} out.au",
        (MONO, STEREO, *sounds("flac", "sndfile-convert $in out.flac; cat out.flac")),
    ),
    Entry(
        "libopenjp2.so.7",
        "opj_decompress",
        "opj_decompress -quiet -i {file} -o out.pnm",
        (
            made("a.j2k", "opj_compress -i a.pgm -o out.j2k >&2; cat out.j2k", GREY),
            Sample(
                "b.jp2",
                "opj_compress -I -t 64,64 -n 3 -i a.ppm -o out.jp2 >&2; cat out.jp2",
                (PPM,),
            ),
        ),
    ),
    Entry(
        "libexif.so.12",
        "exif",
        "exif {file}",
        (
            PHOTO,
            Sample(
                "b.jpg",
                "exif -n a.jpg --ifd EXIF -t FNumber --set-value '28 10' -o b a.jpg >&2; cat b",
                (PHOTO,),
            ),
        ),
    ),
    Entry("libjq.so.1", "jq", "jq -c '.[] | .name, .tags' {file}", JSONS),
    Entry("libyajl.so.2", "json_reformat", "json_reformat <{file}", JSONS),
    Entry(
        "libpcre2-8.so.0",
        "pcre2grep",
        "pcre2grep --no-jit -ao '(\\d)\\1+ w\\w+' {file}",
        (TEXT, Sample("more", "seq 90000 99999 | sed 's/$/ words/'")),
    ),
)
