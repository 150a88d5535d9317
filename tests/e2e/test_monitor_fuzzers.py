# SPDX-License-Identifier: Apache-2.0
"""The monitor's libFuzzer targets under ASan and UBSan: briefly, or under --long at length."""

import random
import struct

import pytest

from tests.e2e.fuzzing import fuzz
from tests.e2e.protected import under
from tests.support import ROOT, TESTBIN, run

LIBRARY = """
    extern int imported(void), shared;
    int counter = 1, *pointer = &shared;
    __attribute__((constructor)) static void start(void) { counter++; }
    int first(void) { return imported() + counter; }
    int second(void) { return first(); }
"""


def image_seeds(directory):
    output = directory / "seed.so"
    for style in ("gnu", "sysv", "both"):
        layout = f"-Wl,-z,noseparate-code,-z,norelro,--hash-style={style},-soname,libseed.so"
        options = ["-shared", "-fPIC", "-nostdlib", "-s", layout, "-o", output]
        run("gcc", *options, "-xc", "-", input=LIBRARY, check=True)
        yield output.read_bytes()
    run("gcc", *options, "-Wl,-z,relro", "-xc", "-", input=LIBRARY, check=True)
    yield output.read_bytes()


def filter_seeds(_):
    load, equal, add, store, answer = 0x20, 0x15, 0x04, 0x02, 0x06
    steps = [(load, 0, 0, 0), (store, 0, 0, 1), (add, 0, 0, 1), (equal, 0, 1, 1)]
    steps += [(answer, 0, 0, 0x50000), (load, 0, 0, 8), (equal, 1, 0, 0x1000)]
    steps += [(answer, 0, 0, 0x7FFF0000), (answer, 0, 0, 0x30000)]
    code = b"".join(struct.pack("<HBBI", *step) for step in steps)
    for room in (0, 228):
        yield (
            bytes.fromhex("00100000007f 008000 001000 0000 10000000 00000000")
            + bytes([room])
            + code
        )


def heap_seeds(_):
    for kind in range(32):
        yield bytes([kind]) + random.Random(kind).randbytes(300)


def grant_seeds(directory):
    """An earlier release's, and today's with each kind of rule."""
    yield (ROOT / "tests/e2e/frozen/v1/db.grant").read_bytes()
    yield (ROOT / "tests/e2e/frozen/v3/z.grant").read_bytes()
    (directory / "profiles.d").mkdir(mode=0o755)
    for profile in (ROOT / "tests/e2e/profiled/profiles.d").iterdir():
        (directory / "profiles.d" / profile.name).write_bytes(profile.read_bytes())
    libraries = [TESTBIN / "libdescribed.so", TESTBIN / "libfaulty.so", "libsqlite3.so.0"]
    for library in libraries:
        domains = {"a": {"protect": [str(library)]}}
        command = ("sh", "-c", 'cat "$KEYWALL_GRANT"')
        yield under(directory, "auto", domains, *command, text=False, check=True).stdout


@pytest.mark.parametrize("scale", [1, pytest.param(50, marks=pytest.mark.long)])
@pytest.mark.parametrize(
    ("target", "seeds", "size", "runs", "edges"),
    [
        ("image", image_seeds, 8192, 40_000, 125),
        ("filter", filter_seeds, 256, 40_000, 24),
        ("heap", heap_seeds, 601, 600, 300),
        ("grant", grant_seeds, 8192, 100_000, 105),
    ],
    ids=["image", "filter", "heap", "grant"],
)
@pytest.mark.timeout(1800)
def test_fuzzing_finds_nothing(tmp_path, target, seeds, size, runs, edges, scale):
    assert fuzz(tmp_path, target, seeds(tmp_path), size, runs * scale) > edges
