# SPDX-License-Identifier: Apache-2.0
"""What keywall.ko costs the rest of the kernel, in instructions on LMBench's latency operations."""

from collections.abc import Iterator

from tests.bench.kernel_latency import latency_rows, measure_latency
from tests.bench.rows import Machine, Row, in_guest
from tests.guest.kmod.device import EXECUTE_ONLY, SYMBOL, Device, Policy, Region, Rule, policy
from tests.guest.kmod.modules import loaded, selftest_region


def rows_under(label: str, wanted: Policy, target: str = "") -> Iterator[Row]:
    baseline = measure_latency()
    with loaded("keywall"):
        Device().apply(wanted)
        with loaded("keywall_selftest"):
            costs = measure_latency()
        keys = Device().state().keys
    yield from latency_rows(label, costs, baseline, target)
    yield Row(f"{label}: violations", sum(key.violations for key in keys), "accesses", None, "== 0")


@in_guest(Machine("6.1", count_instructions=True), Machine("6.12", count_instructions=True))
def pks() -> Iterator[Row]:
    """The split, a heap and execute-only vmlinux."""
    yield from rows_under("PKS", policy([selftest_region()], [Rule(EXECUTE_ONLY)]), "<= 1.01x")


@in_guest(Machine("6.1", count_instructions=True), Machine("6.12", count_instructions=True))
def symbols() -> Iterator[Row]:
    """What a vetted symbol costs depends on which neighbours the kernel's build gave it."""
    baseline = measure_latency()
    helpers = [Region(b"helpers", read_only=True)]
    with loaded("keywall"):
        for name in ("modprobe_path", "core_pattern", "poweroff_cmd"):
            Device().apply(policy(helpers, [Rule(SYMBOL, 0, b"", name.encode())]))
            rows = latency_rows(name, measure_latency(), baseline)
            yield from (row for row in rows if "mean" in row.name or (row.ratio or 0) > 1.02)


@in_guest(Machine("6.12", cpu="pks=off", cmdline="pti=on", count_instructions=True))
def pkk() -> Iterator[Row]:
    """The split and a heap. The baseline has page-table isolation too."""
    yield from rows_under("PKK", policy([selftest_region()]))
