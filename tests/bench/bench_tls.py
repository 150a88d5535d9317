# SPDX-License-Identifier: Apache-2.0
"""nginx with tls-keys beside native nginx, in requests per CPU-second of the one worker.

Both servers take load from wrk at the same time, on the same CPU, so that whatever else the machine
does weighs on both alike. Each figure is from the round with the median ratio.
"""

import os
import re
import signal
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.bench.rows import Row, on_host
from tests.e2e.tls.site import Site
from tests.support import background, cpu_has, wait_for

ROUNDS = 9
BACKENDS = ("pku", "mprotect") if cpu_has("ospke") else ("mprotect",)
# OpenSSL's defaults (TLS 1.3, X25519, AES-256-GCM), whatever the host prefers.
STOCK = ("env", "OPENSSL_CONF=/dev/null")
UNIT = "per CPU-second"


@contextmanager
def server(algorithm: str, backend: str = "", session_keys: bool = False) -> Iterator[Site]:
    with tempfile.TemporaryDirectory(prefix="kw-") as name:
        os.chmod(name, 0o755)
        site = Site(Path(name), workers=1)
        site.add("site", algorithm, settings="ssl_session_cache off; ssl_session_tickets off;")
        prefix = site.under(backend, session_keys, children="inherit") if backend else ()
        with site.serving((*STOCK, *prefix)):
            os.sched_setaffinity(site.settled_workers()[0], {max(os.sched_getaffinity(0))})
            yield site


def cpu_seconds(site: Site) -> float:
    (worker,) = site.settled_workers()
    return int(Path(f"/proc/{worker}/schedstat").read_text().split()[0]) / 1e9


def one_round(sites: tuple[Site, Site], options: tuple[str, ...]) -> list[float]:
    before = [cpu_seconds(site) for site in sites]
    wrk = (
        *STOCK,
        "taskset",
        "-c",
        str(min(os.sched_getaffinity(0))),
        "wrk",
        "-t1",
        "-c8",
        "-d2s",
        *options,
    )
    loads = [
        subprocess.Popen(
            [*wrk, f"https://127.0.0.1:{site.port}/"], stdout=subprocess.PIPE, text=True
        )
        for site in sites
    ]
    reports = [load.communicate()[0] for load in loads]
    rates = []
    for site, report, start in zip(sites, reports, before, strict=True):
        requests = re.search(r"(\d+) requests in", report)
        assert requests and "Non-2xx" not in report, report
        rates.append(int(requests[1]) / (cpu_seconds(site) - start))
    return rates


def compare(name: str, sites: tuple[Site, Site], target: str, *options: str) -> Row:
    rounds = sorted((one_round(sites, options) for _ in range(ROUNDS)), key=lambda r: r[1] / r[0])
    native, protected = rounds[ROUNDS // 2]
    return Row(name, protected, UNIT, baseline=native, target=target)


@on_host
def tls_handshakes() -> Iterator[Row]:
    close = ("-H", "Connection: close")
    for algorithm, target in (("rsa", ">= 0.99x"), ("p256", ">= 0.95x")):
        with server(algorithm) as native:
            for backend in BACKENDS:
                with server(algorithm, backend) as site:
                    yield compare(f"{algorithm}, {backend}", (native, site), target, *close)
            with server(algorithm, BACKENDS[0], session_keys=True) as site:
                name = f"{algorithm}, {BACKENDS[0]}, session-keys"
                yield compare(name, (native, site), "", *close)


def gate_calls_per_record() -> float:
    """On the mprotect back end, each return from the domain closes each of its ranges once."""
    requests = 100
    with server("p256", "mprotect", session_keys=True) as site, site.connect("site") as connection:
        (worker,) = site.settled_workers()
        trace = site.directory / "trace"
        command = ("strace", "-q", "-e", "trace=mprotect", "-o", trace, "-p", worker)
        with background(*command) as tracer:
            wait_for(lambda: "TracerPid:\t0\n" not in Path(f"/proc/{worker}/status").read_text())
            for _ in range(requests):
                site.fetch("site", connection)
            tracer.send_signal(signal.SIGINT)
            tracer.wait()
        closings = Counter(re.findall(r"\((0x\w+), \d+, PROT_NONE", trace.read_text()))
    return max(closings.values()) / (2 * requests)


@on_host
def tls_records() -> Iterator[Row]:
    yield Row("gate calls for a record", gate_calls_per_record(), "calls", target="<= 2")
    with server("p256") as native:
        for backend in BACKENDS:
            with server("p256", backend, session_keys=True) as site:
                target = ">= 0.97x" if backend == "pku" else ""
                yield compare(f"1 KiB replies, {backend}", (native, site), target)
