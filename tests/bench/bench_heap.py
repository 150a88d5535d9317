# SPDX-License-Identifier: Apache-2.0
"""A domain's heap against glibc's: the same library, protected and not."""

import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from tests.bench.rows import Row, on_host
from tests.e2e.protected import under
from tests.support import TESTBIN, cpu_has, run

BENCH = TESTBIN / "heap-bench"
IN_DOMAIN = TESTBIN / "libload-domain.so"
ON_GLIBC = TESTBIN / "libload-glibc.so"
KIB, MIB = 1 << 10, 1 << 20
BANDS = (16, 128, KIB, 16 * KIB, 64 * KIB, MIB, 16 * MIB)
# Each power of two, and a size just past it, which is the worst for rounding.
SIZES = [size for power in range(4, 25) for size in (1 << power, (1 << power) + 8)][:-1]


def protected(backend: str, *arguments: object) -> list[float]:
    domains = {"load": {"protect": [str(IN_DOMAIN)]}}
    with tempfile.TemporaryDirectory() as directory:
        result = under(Path(directory), backend, domains, BENCH, *arguments, check=True)
    return [float(word) for word in result.stdout.split()]


def spelled(size: int) -> str:
    for unit, name in ((MIB, "MiB"), (KIB, "KiB")):
        if size % unit == 0:
            return f"{size // unit} {name}"
    return f"{size} B"


def timed(name: str, function: str, size: int, blocks: int) -> Row:
    cost, glibc = protected("auto", "time", function, size, blocks, IN_DOMAIN, ON_GLIBC)
    return Row(f"malloc and free, {name}", cost, "ns", glibc, "<= 1.5x")


@on_host
def speed() -> Iterator[Row]:
    for blocks in (1, 64):
        for low, high in pairwise(BANDS):
            name = f"{blocks} at a time, worst of {spelled(low)} to {spelled(high)}"
            sizes = (size for size in SIZES if low <= size <= high)
            rows = (timed(name, "load_batches", size, blocks) for size in sizes)
            yield max(rows, key=lambda row: row.ratio or 0)
    for size in (KIB, 64 * KIB, MIB, 16 * MIB):
        yield timed(f"1024 live, of mixed sizes up to {spelled(size)}", "load_mixture", size, 1024)
    yield timed("64 of 112 KiB among 10,000 holes", "load_batches_among_holes", 112 * KIB, 64)
    # The first batch fits in a slot's cache, and the second doesn't.
    for size in (24 * KIB, 96 * KIB):
        name = f"128 of {spelled(size)} below a block that stays"
        yield timed(name, "load_pinned_batches", size, 128)


@on_host
def memory() -> Iterator[Row]:
    for name, least, spare in (
        ("sizes drift", 0, 0),
        ("one block in 1000 stays", 0, 1000),
        ("no size that glibc caches", 2 * KIB, 0),
    ):
        work = ("drift", 128 * MIB, least, spare)
        native = map(float, run(BENCH, *work, ON_GLIBC, check=True).stdout.split())
        baselines = dict(zip(("at the peak", "after freeing"), native, strict=True))
        for backend in ("pku", "mprotect") if cpu_has("ospke") else ("mprotect",):
            for when, size in zip(baselines, protected(backend, *work, IN_DOMAIN), strict=True):
                yield Row(f"{name}, {backend}, {when}", size, "KiB", baselines[when], "<= 1.3x")
