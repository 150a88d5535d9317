# SPDX-License-Identifier: Apache-2.0
"""What the hooks cost the processes that no policy matches."""

from collections.abc import Iterator

from tests.bench.kernel_latency import latency_rows, measure_latency
from tests.bench.rows import Machine, Row, in_guest
from tests.guest.hooks.driver import Driver, Policy
from tests.guest.system import remove_pins


@in_guest(Machine("6.1", count_instructions=True), Machine("6.12", count_instructions=True))
def unprotected() -> Iterator[Row]:
    baseline = measure_latency()
    hooks = Driver()
    try:
        hooks.apply(*(Policy([f"/opt/{i}"], grant=i, name=f"p{i}") for i in range(1, 10_001)))
        costs = measure_latency()
    finally:
        hooks.kill()
        remove_pins()
    yield from latency_rows("unprotected", costs, baseline, "<= 1.01x")
