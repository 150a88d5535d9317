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
    domains = {
        "tls-keys": "tls-keys: [/etc/secret]",
        "private-files": "protect: [libz.so.1], private-files: [/etc/secret]",
        "allow-syscalls": "protect: [libz.so.1], allow-syscalls: []",
    }
    for key, domain in domains.items():
        with running_daemon() as daemon:
            daemon.install(
                f"{{version: 1, match: {{programs: /usr/bin/xz}}, domains: {{d: {{{domain}}}}}}}"
            )
            costs = measure_latency(program=nobody)
        targets = dict.fromkeys(("read", "write"), "<= 1.005x") if key == "tls-keys" else {}
        yield from latency_rows(f"beside {key}", costs, baseline, "<= 1.01x", **targets)
