# SPDX-License-Identifier: Apache-2.0
"""Decodes each picture with Pillow and encodes it again, or draws with each font."""

import hashlib
import io
import sys

from PIL import Image, ImageDraw, ImageFont, ImageSequence


def drawn_with(name):
    image = Image.new("L", (300, 40))
    font = ImageFont.truetype(name, 24)
    ImageDraw.Draw(image).text((0, 0), "Walls, gates & keys", 255, font, stroke_width=1)
    return image.tobytes()


def recoded(name):
    with Image.open(name) as image:
        pixels = b"".join(frame.tobytes() for frame in ImageSequence.Iterator(image))
        again = io.BytesIO()
        image.convert("RGB").save(again, image.format, compression="tiff_lzw")
        if image.format == "WEBP":
            image.convert("RGBA").save(again, "WEBP", lossless=True)
        return pixels + again.getvalue()


for name in sys.argv[1:]:
    try:
        content = drawn_with(name) if name.endswith(".ttf") else recoded(name)
        print(name, len(content), hashlib.sha256(content).hexdigest())
    except (OSError, ValueError, EOFError, Image.DecompressionBombError) as error:
        if not name.startswith(("damaged", "short")):
            raise
        print(name, error)
