# SPDX-License-Identifier: Apache-2.0
"""Two servers under wrk, in requests per CPU-second of each one's only worker.

Both take load at the same time, on the same CPU, so that whatever else the machine does weighs on
both alike. Each figure is from the round with the median ratio.
"""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tests.bench.rows import Row

ROUNDS = 9
# OpenSSL's defaults (TLS 1.3, X25519, AES-256-GCM), whatever the host prefers.
STOCK = ("env", "OPENSSL_CONF=/dev/null")


class Server(NamedTuple):
    url: str
    worker: int
    helpers: tuple[int, ...] = ()  # Their time counts too.

    def cpu_seconds(self) -> float:
        files = (Path(f"/proc/{pid}/schedstat") for pid in (self.worker, *self.helpers))
        return sum(int(file.read_text().split()[0]) for file in files) / 1e9


def _one_round(servers: Sequence[Server], options: Sequence[str]) -> list[float]:
    before = [server.cpu_seconds() for server in servers]
    cpu = str(min(os.sched_getaffinity(0)))
    wrk = (*STOCK, "taskset", "-c", cpu, "wrk", "-t1", "-c8", "-d2s", *options)
    loads = [subprocess.Popen([*wrk, s.url], stdout=subprocess.PIPE, text=True) for s in servers]
    reports = [load.communicate()[0] for load in loads]
    rates = []
    for server, report, start in zip(servers, reports, before, strict=True):
        requests = re.search(r"(\d+) requests in", report)
        assert requests and "Non-2xx" not in report, report
        rates.append(int(requests[1]) / (server.cpu_seconds() - start))
    return rates


def side_by_side(name: str, servers: Sequence[Server], target: str, *options: str) -> Row:
    """The native server comes first."""
    for server in servers:
        for pid in (server.worker, *server.helpers):
            os.sched_setaffinity(pid, {max(os.sched_getaffinity(0))})
    rounds = [_one_round(servers, options) for _ in range(ROUNDS)]
    native, protected = sorted(rounds, key=lambda rates: rates[1] / rates[0])[ROUNDS // 2]
    return Row(name, protected, "per CPU-second", baseline=native, target=target)
