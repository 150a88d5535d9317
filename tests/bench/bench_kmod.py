# SPDX-License-Identifier: Apache-2.0
"""What keywall.ko costs the rest of the kernel, in instructions on LMBench's latency operations."""

from collections.abc import Iterator

from tests.bench.kernel_latency import latency_rows, measure_latency
from tests.bench.rows import Machine, Row, in_guest
from tests.guest.kmod.device import EXECUTE_ONLY, SYMBOL, Device, Policy, Region, Rule, policy
from tests.guest.kmod.modules import loaded, selftest_region

VETTED = [
    Rule(SYMBOL, 1, b"", name) for name in (b"modprobe_path", b"core_pattern", b"poweroff_cmd")
]


def rows_under(label: str, wanted: Policy, target: str = "") -> Iterator[Row]:
    baseline = measure_latency()
    with loaded("keywall"):
        Device().apply(wanted)
        with loaded("keywall_selftest"):
            costs = measure_latency()
        keys = Device().state().keys
    yield from latency_rows(label, costs, baseline, target)
    yield Row(f"{label}: neighbours let through", sum(key.neighbours for key in keys), "accesses")
    yield Row(f"{label}: violations", sum(key.violations for key in keys), "accesses", None, "== 0")


@in_guest(Machine("6.1", count_instructions=True), Machine("6.12", count_instructions=True))
def pks() -> Iterator[Row]:
    """The split, a heap, the three vetted symbols and execute-only vmlinux."""
    regions = [selftest_region(), Region(b"helpers", read_only=True)]
    yield from rows_under("PKS", policy(regions, [*VETTED, Rule(EXECUTE_ONLY)]), "<= 1.01x")


@in_guest(Machine("6.12", cpu="pks=off", cmdline="pti=on", count_instructions=True))
def pkk() -> Iterator[Row]:
    """The split and a heap. The baseline has page-table isolation too."""
    yield from rows_under("PKK", policy([selftest_region()]))
