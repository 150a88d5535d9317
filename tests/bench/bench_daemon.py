# SPDX-License-Identifier: Apache-2.0
"""How keywalld scales, without the hooks. Times are CPU times, which a busy machine spares."""

import json
import os
import resource
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.bench.bench_monitor import megabytes
from tests.bench.rows import Row, on_host
from tests.e2e.daemon import PIPES, event_report
from tests.support import KEYWALL, KEYWALLD, PYTHON, background, run

SMALL, LARGE = 1_000, 10_000

# A child's report is dropped if the daemon's queue is full, so each fork waits for room.
FORKER = """
import os, select, socket, sys, zlib
room = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
room.connect(os.environ["KEYWALL_RUNTIME_DIR"] + "/report.sock")
end, alive = os.pipe()
heard, tell = os.pipe()
for line in sys.stdin:
    for _ in range(int(line)):
        select.select([], [room], [])
        if not os.fork():
            os.close(alive); os.write(tell, b"."); os.read(end, 1); os._exit(0)
        os.read(heard, 1)
    print(flush=True)
os.close(alive)
try:
    while True: os.wait()
except ChildProcessError: pass
"""


class Site:
    """Policies for as many programs, and a daemon on them."""

    def __init__(self, directory: Path, count: int, program: str) -> None:
        self.directory = directory
        self.environment = {**os.environ, "KEYWALL_RUNTIME_DIR": str(directory / "run")}
        (directory / "policies").mkdir()
        shutil.copy(program, directory / "program")
        for number in range(count):
            os.link(directory / "program", directory / f"p{number}")
            (directory / f"policies/p{number}.yaml").write_text(
                f"version: 1\nmatch:\n  programs: [{directory}/p{number}]\n"
                "domains:\n  z:\n    protect: [libz.so.1]\n    outside: read-only\n"
            )

    @contextmanager
    def daemon(self) -> Iterator[int]:
        """Gives its pid, once it is ready."""
        options: list[object] = ["--no-hooks", "--policies", self.directory / "policies"]
        options += ["--runtime-dir", self.directory / "run"]
        options += ["--state-dir", self.directory / "state"]
        with background(KEYWALLD, *options, stderr=subprocess.PIPE) as daemon:
            assert daemon.stderr and ": ready;" in daemon.stderr.readline()
            yield daemon.pid
        for name in ("run", "state"):
            shutil.rmtree(self.directory / name)

    def ask(self, verb: str) -> Any:
        return json.loads(run(KEYWALL, verb, "--json", env=self.environment, check=True).stdout)


@contextmanager
def site(count: int, program: str = "/bin/true") -> Iterator[Site]:
    # In memory, as /run is.
    with tempfile.TemporaryDirectory(dir="/dev/shm" if count > 1 else None) as name:
        yield Site(Path(name), count, program)


def cpu_seconds(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # As clock_getcpuclockid() makes the id.


def peak_megabytes(pid: int) -> float:
    return megabytes(Path(f"/proc/{pid}/status").read_text(), "VmHWM")


def load_cost(count: int) -> tuple[float, float]:
    costs = []
    with site(count) as place:
        for _ in range(3):
            with place.daemon() as pid:
                costs.append((cpu_seconds(pid), peak_megabytes(pid)))
                assert len(place.ask("status")["policies"]) == count
    return min(costs)


@on_host
def policies() -> Iterator[Row]:
    (seconds, size), (more_seconds, more_size) = load_cost(SMALL), load_cost(LARGE)
    yield Row("start with 1,000 policies", seconds, "s", target="< 1")
    yield Row("start with 10,000 policies", more_seconds, "s", seconds, "<= 12x")
    yield Row("memory with 10,000 policies", more_size, "MB", size, "<= 12x")


def status_cost(place: Site, pid: int, count: int) -> tuple[float, float]:
    """The daemon's time and the command's together, and the daemon's memory."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return cpu_seconds(pid) + usage.ru_utime + usage.ru_stime

    times = []
    for _ in range(2):
        before = used()
        assert len(place.ask("status")["processes"]) == count
        times.append(used() - before)
    return min(times), peak_megabytes(pid)


@on_host
def processes() -> Iterator[Row]:
    with site(1, str(PYTHON)) as place, place.daemon() as pid:
        command = (KEYWALL, "run", "--", place.directory / "p0", "-S", "-c", FORKER)
        with background(*command, env=place.environment, **PIPES) as forker:
            assert forker.stdin and forker.stdout
            costs = []
            for have, want in ((1, SMALL), (SMALL, LARGE)):
                print(want - have, file=forker.stdin, flush=True)
                forker.stdout.readline()
                costs.append(status_cost(place, pid, want))
            forker.communicate()
    (seconds, size), (more_seconds, more_size) = costs
    yield Row("status with 1,000 processes", seconds, "s", target="< 1")
    yield Row("status with 10,000 processes", more_seconds, "s", seconds, "<= 12x")
    yield Row("memory with 10,000 processes", more_size, "MB", size, "<= 12x")


def flood_cost(place: Site, pid: int) -> float:
    report = event_report(int(place.ask("status")["policies"][0]["grant"], 16), text=b"x" * 128)
    before = cpu_seconds(pid)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
        sender.connect(str(place.directory / "run/report.sock"))
        for _ in range(50_000):
            sender.send(report)
    return (cpu_seconds(pid) - before) / 50_000 * 1e6


@on_host
def slow_reader() -> Iterator[Row]:
    with site(1) as place, place.daemon() as pid:
        alone = flood_cost(place, pid)
        follow = (KEYWALL, "events", "--follow")
        with background(*follow, env=place.environment, **PIPES) as follower:
            assert follower.stdout and follower.stdout.readline()
            stuck = flood_cost(place, pid)
    yield Row("an event, with a reader that is stuck", stuck, "us", alone, "<= 1.5x")
