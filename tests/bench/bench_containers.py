# SPDX-License-Identifier: Apache-2.0
"""What keywall-runc adds to a container's start, and what many containers leave behind."""

import os
import select
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.bench.bench_confine import best_start
from tests.bench.rows import Benchmark, Machine, Row
from tests.guest.containers.bundle import Bundle
from tests.guest.containers.images import make_images
from tests.guest.containers.services import PARSER, WEB, Web, install
from tests.guest.containers.traces import traces
from tests.guest.system import SystemDaemon, running_daemon
from tests.support import BUILD, PYTHON

UNIT = "million instr."
ROUNDS = 20
PACER = [PYTHON, "-c", "pass"]
PACE = BUILD / "bench-containers-pace"
COMMANDS = {"web": ("nginx", "-v"), "parser": ("python3", "-V")}


@contextmanager
def _site() -> Iterator[tuple[SystemDaemon, Bundle]]:
    with running_daemon() as daemon, Bundle(daemon.log.with_name("one")).mounted() as bundle:
        install(daemon, web=WEB, parser=PARSER)
        for place, source in Web(daemon.log.parent).mounts.items():
            bundle.mount(place, source)
        yield daemon, bundle


def _busy() -> float:
    """Of the whole guest, so the daemon and the kernel count. Its clock leaps while it is idle."""
    return (time.monotonic() - float(Path("/proc/uptime").read_text().split()[1])) * 1000


def _cost(bundle: Bundle, policy: str, command: tuple[str, ...]) -> float:
    """From "create" until the command has ended."""
    begin = _busy()
    assert bundle.create(policy, *command) == 0, bundle.log.read_text()
    cgroup = Path(f"/sys/fs/cgroup/containers/{bundle.name}/cgroup.procs")
    process = os.pidfd_open(int(cgroup.read_text()))
    bundle.call("start", bundle.name, check=True)
    select.select([process], [], [])
    cost = _busy() - begin
    os.close(process)
    bundle.delete()
    return cost


def _prepare() -> None:
    """No container runs on the host, so another start is timed there and counted in the guest."""
    make_images()
    PACE.write_text(str(best_start(PACER, {}, 100)))


def _start() -> Iterator[Row]:
    with _site() as (_, bundle):

        def mean(runtime: object, policy: str, command: tuple[str, ...]) -> float:
            bundle.runtime = [runtime]
            costs = [_cost(bundle, policy, command) for _ in range(ROUNDS + 1)]
            return sum(costs[1:]) / ROUNDS

        (ours,) = bundle.runtime
        for policy, command in COMMANDS.items():
            plain = mean("runc", "", command)
            yield Row(f"{command[0]}, with no policy", mean(ours, "", command), UNIT, plain)
            cost = mean(ours, policy, command)
            yield Row(f"{command[0]}, under its policy", cost, UNIT, plain)
            yield Row(f"{command[0]}: added to the start", cost - plain, UNIT)
            estimate = (cost - plain) * float(PACE.read_text()) / best_start(PACER, {}, 3)
            yield Row(f"{command[0]}: that at this host's pace", estimate, "ms", target="<= 20")


def _resident(daemon: SystemDaemon) -> int:
    status = Path(f"/proc/{daemon.process.pid}/status").read_text().split()
    return int(status[status.index("RssAnon:") + 1])


def _churn() -> Iterator[Row]:
    with _site() as (daemon, bundle):
        sizes = []
        for _ in range(2):
            for _ in range(100):
                _cost(bundle, "web", COMMANDS["web"])
            sizes.append(_resident(daemon))
        yield Row("left of 200 containers", sum(traces(daemon).values()), "entries", target="<= 0")
        yield Row("the daemon, after 200 against 100", sizes[1], "KiB", sizes[0], "<= 1.02x")


start = Benchmark(_start, (Machine("6.12", count_instructions=True),), _prepare)
churn = Benchmark(_churn, (Machine("6.12"),), make_images)
