# SPDX-License-Identifier: Apache-2.0
"""What the hooks cost the processes that no policy matches."""

import shutil
from collections.abc import Iterator

from tests.bench.kernel_latency import latency_rows, measure_latency
from tests.bench.rows import Machine, Row, in_guest
from tests.guest.hooks.driver import Driver, Policy
from tests.guest.system import remove_pins, running_daemon
from tests.support import TESTBIN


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


@in_guest(Machine("6.12", count_instructions=True))
def beside_privileges() -> Iterator[Row]:
    """Each key attaches more hooks. Root would skip most of their work."""
    program = shutil.copy(TESTBIN / "latency", "/run")
    ids = ("--reuid=65534", "--regid=65534", "--clear-groups")
    nobody = ("setpriv", *ids, "--inh-caps=+sys_nice", "--ambient-caps=+sys_nice", program)
    baseline = measure_latency(program=nobody)
    keys = {"private-files": "[/etc/secret]", "allow-syscalls": "[]"}
    for key, value in keys.items():
        with running_daemon() as daemon:
            domain = f"{{z: {{protect: [libz.so.1], {key}: {value}}}}}"
            daemon.install(f"version: 1\nmatch: {{programs: [/usr/bin/xz]}}\ndomains: {domain}\n")
            costs = measure_latency(program=nobody)
        yield from latency_rows(f"unprotected, beside {key}", costs, baseline)
