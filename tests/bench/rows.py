# SPDX-License-Identifier: Apache-2.0
"""What a bench_*.py module is written with."""

import operator
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tests.guest.harness.machine import Machine as Machine

COMPARISONS = {"<=": operator.le, ">=": operator.ge, "==": operator.eq, "<": operator.lt}


@dataclass(frozen=True)
class Row:
    name: str
    value: float
    unit: str
    baseline: float | None = None  # the same work without Keywall, in the same run
    target: str = ""  # "<= 70" bounds the value, and "<= 1.3x" its ratio to the baseline

    @property
    def ratio(self) -> float | None:
        return self.value / self.baseline if self.baseline else None

    def meets_target(self) -> bool:
        if not self.target:
            return True
        target = re.fullmatch(r"(<=|>=|==|<) *([\d.]+)(x?)", self.target)
        if not target:
            raise ValueError(f'{self.name}: "{self.target}" is not a target like "<= 1.3x"')
        measured = self.ratio if target[3] else self.value
        return measured is not None and bool(COMPARISONS[target[1]](measured, float(target[2])))


Measure = Callable[[], Iterable[Row]]


@dataclass(frozen=True)
class Benchmark:
    measure: Measure
    places: tuple[Machine | None, ...]  # None is the host
    prepare: Callable[[], None] | None = None  # runs on the host first, for what a guest can't make


def on_host(measure: Measure) -> Benchmark:
    return Benchmark(measure, (None,))


def in_guest(first: Machine, *others: Machine) -> Callable[[Measure], Benchmark]:
    """Runs the function inside each of the machines, as root."""
    return lambda measure: Benchmark(measure, (first, *others))
