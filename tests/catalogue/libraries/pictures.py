# SPDX-License-Identifier: Apache-2.0
"""A picture that codecs treat much as they do a photograph."""

import math
import random


def picture(width: int, height: int, seed: int = 1) -> bytes:
    """A PPM file: soft waves of colour, with some hard edges and a little noise."""
    generator = random.Random(seed)
    pixels = bytearray()
    for y in range(height):
        for x in range(width):
            light = 30 * ((x // 37 + y // 23) % 2) + generator.randrange(8)
            waves = (math.sin(seed + x / 19), math.sin(y / 13), math.sin((x + y) / 41))
            pixels += bytes(int(105 + 100 * wave) + light for wave in waves)
    return b"P6\n%d %d\n255\n" % (width, height) + pixels
