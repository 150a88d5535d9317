# SPDX-License-Identifier: Apache-2.0
"""nginx with tls-keys beside native nginx, in requests per CPU-second of the one worker."""

import os
import re
import signal
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.bench.rows import Row, on_host
from tests.bench.web_load import STOCK, Server, side_by_side
from tests.e2e.tls.site import Site
from tests.support import background, cpu_has, wait_for

BACKENDS = ("pku", "mprotect") if cpu_has("ospke") else ("mprotect",)


@contextmanager
def server(algorithm: str, backend: str = "", session_keys: bool = False) -> Iterator[Site]:
    with tempfile.TemporaryDirectory(prefix="kw-") as name:
        os.chmod(name, 0o755)
        site = Site(Path(name), workers=1)
        site.add("site", algorithm, settings="ssl_session_cache off; ssl_session_tickets off;")
        prefix = site.under(backend, session_keys, children="inherit") if backend else ()
        with site.serving((*STOCK, *prefix)):
            yield site


def compare(name: str, sites: tuple[Site, Site], target: str, *options: str) -> Row:
    servers = [Server(f"https://127.0.0.1:{s.port}/", s.settled_workers()[0]) for s in sites]
    return side_by_side(name, servers, target, *options)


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
