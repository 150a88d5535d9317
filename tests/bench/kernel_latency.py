# SPDX-License-Identifier: Apache-2.0
"""The cost of basic kernel operations, to compare with and without a protection."""

from collections.abc import Iterator
from statistics import geometric_mean

from tests.bench.rows import Row
from tests.support import TESTBIN, run


def measure_latency(
    *operations: str, program: tuple[object, ...] = (TESTBIN / "latency",)
) -> dict[str, float]:
    """Instructions for each operation, in a guest that counts them. By default, for all."""
    lines = run(*program, *operations, check=True).stdout.splitlines()
    return {name: float(cost) for name, cost in map(str.split, lines)}


def latency_rows(
    label: str, costs: dict[str, float], baseline: dict[str, float], target: str = "", **others: str
) -> Iterator[Row]:
    """A row for each operation, then their geometric mean, with the first target."""
    for name, cost in costs.items():
        yield Row(f"{label}: {name}", cost, "instructions", baseline[name], others.get(name, ""))
    mean = geometric_mean(costs.values())
    baseline_mean = geometric_mean(baseline[name] for name in costs)
    yield Row(f"{label}: geometric mean", mean, "instructions", baseline_mean, target)
