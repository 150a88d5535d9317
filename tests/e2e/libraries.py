# SPDX-License-Identifier: Apache-2.0
"""Inputs for the tests of real libraries, and the test libraries' profiles."""

import random
import shutil
import struct
import zlib

from tests.support import ROOT


def with_test_profiles(directory):
    """Puts the test libraries' profiles where a policy in the directory finds them."""
    target = directory / "profiles.d"
    target.mkdir(mode=0o755)
    for profile in (ROOT / "tests/e2e/profiled/profiles.d").iterdir():
        shutil.copyfile(profile, target / profile.name)
        (target / profile.name).chmod(0o644)
    return directory


def compressible(size):
    generator = random.Random(2)
    words = [generator.randbytes(generator.randrange(2, 400)) for _ in range(300)]
    return b"".join(generator.choices(words, k=size // 100))[:size]


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def write_pngs(directory, side=200):
    """A good file, one with a wrong checksum in its header, and one that ends in its pixels."""
    pixels = compressible(side * side * 3)
    rows = b"".join(b"\0" + pixels[at : at + side * 3] for at in range(0, len(pixels), side * 3))
    good = b"".join(
        [
            b"\x89PNG\r\n\x1a\n",
            chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)),
            chunk(b"pHYs", struct.pack(">IIB", 2835, 2835, 1)),  # Or pnginfo prints garbage.
            chunk(b"tEXt", b"Title\0Walls"),
            chunk(b"IDAT", zlib.compress(rows)),
            chunk(b"IEND", b""),
        ]
    )
    files = {"good": good, "corrupt": good[:30] + b"\xff" + good[31:], "short": good[:-2000]}
    for name, content in files.items():
        (directory / f"{name}.png").write_bytes(content)
    return {name: directory / f"{name}.png" for name in files}


def outcome(result):
    return result.returncode, result.stdout, result.stderr
