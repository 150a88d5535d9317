# SPDX-License-Identifier: Apache-2.0
"""SQLite in a `protect` domain, on a workload like speedtest1."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from tests.bench.rows import Machine, Row, in_guest, on_host
from tests.e2e.protected import under
from tests.support import TESTBIN, cpu_has, run

SPEED = TESTBIN / "sqlite-speed"
ROWS = 5000
TARGET = "<= 1.06x"


class Step(NamedTuple):
    cost: float
    calls: int
    checksum: str


def output(backend: str, outside: str, *arguments: object) -> str:
    if not backend:
        return str(run(SPEED, *arguments, check=True).stdout)
    domains = {"db": {"protect": ["libsqlite3.so.0"], "outside": outside}}
    with tempfile.TemporaryDirectory() as directory:
        return str(under(Path(directory), backend, domains, SPEED, *arguments, check=True).stdout)


def steps(backend: str = "", outside: str = "no-access") -> list[Step]:
    lines = (line.split() for line in output(backend, outside, ROWS).splitlines())
    return [Step(float(cost), int(calls), checksum) for cost, calls, checksum, *_ in lines]


def best_of(runs: list[list[Step]]) -> list[Step]:
    return [min(same) for same in zip(*runs, strict=True)]


def mean_row(name: str, unit: str, measured: list[Step], bare: list[Step], target: str = "") -> Row:
    if [step.checksum for step in measured] != [step.checksum for step in bare]:
        raise AssertionError(f"{name}: the results differ")
    value, baseline = (geometric_mean(step.cost for step in one) for one in (measured, bare))
    return Row(f"{name}, geometric mean of {len(bare)} steps", value, unit, baseline, target)


@in_guest(Machine("6.12", count_instructions=True))
def counted() -> Iterator[Row]:
    """A run in which a step waits for one of the host's files counts the wait too."""
    bare = best_of([steps() for _ in range(2)])
    for outside in ("read-only", "no-access"):
        keyed = best_of([steps("pku", outside) for _ in range(2)])
        yield mean_row(f"pku, {outside}", "instructions", keyed, bare, TARGET)
        worst, its_bare = max(zip(keyed, bare, strict=True), key=lambda s: s[0].cost / s[1].cost)
        yield Row(f"pku, {outside}, dearest step", worst.cost, "instructions", its_bare.cost)


@on_host
def timed() -> Iterator[Row]:
    backends = ["", "pku"] if cpu_has("ospke") else [""]
    rounds = [[steps(backend) for backend in backends] for _ in range(15)]
    bare, *keyed = (best_of(list(runs)) for runs in zip(*rounds, strict=True))
    for measured in keyed:
        yield mean_row("pku, no-access", "TSC cycles", measured, bare, TARGET)
    yield mean_row("mprotect, no-access", "TSC cycles", steps("mprotect"), bare)
    smallest = None
    for kibibytes in (0, 1024, 16384, 262144):
        cost = float(output("mprotect", "no-access", "crossing", kibibytes))
        yield Row(f"mprotect, one call with {kibibytes} KiB stored", cost, "TSC cycles", smallest)
        smallest = smallest or cost
