# SPDX-License-Identifier: Apache-2.0
"""How far the guest's instruction counts can be trusted."""

from collections.abc import Iterator

from tests.bench.kernel_latency import latency_rows, measure_latency
from tests.bench.rows import Machine, Row, in_guest
from tests.support import TESTBIN, run


@in_guest(Machine("6.12", count_instructions=True))
def calibration() -> Iterator[Row]:
    counted = float(run(TESTBIN / "counted-loop", check=True).stdout)
    yield Row("a loop of 30,000 instructions", counted, "instructions", target="== 30000")
    yield from latency_rows("stock kernel, twice", measure_latency(), measure_latency())
