# SPDX-License-Identifier: Apache-2.0
"""nginx with tls-keys beside native nginx, in requests per CPU-second of the one worker."""

import os
import re
import signal
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.bench.helper_key import serving_by_helper
from tests.bench.rows import Machine, Row, in_guest, on_host
from tests.bench.web_load import STOCK, Server, side_by_side
from tests.e2e.tls.site import Site
from tests.support import background, cpu_has, wait_for

BACKENDS = ("pku", "mprotect") if cpu_has("ospke") else ("mprotect",)
ALGORITHMS = ("rsa", "p256")
HANDSHAKES = {"pku": ">= 0.995x", "mprotect": ">= 0.98x"}
# These two are with session-keys on pku.
SESSION_HANDSHAKES = ">= 0.95x"
SESSION_REPLIES = ">= 0.985x"


@contextmanager
def new_site(algorithm: str) -> Iterator[Site]:
    with tempfile.TemporaryDirectory(prefix="kw-") as name:
        os.chmod(name, 0o755)
        site = Site(Path(name), workers=1)
        site.add("site", algorithm, settings="ssl_session_cache off; ssl_session_tickets off;")
        yield site


@contextmanager
def server(algorithm: str, backend: str = "", session_keys: bool = False) -> Iterator[Site]:
    with new_site(algorithm) as site:
        prefix = site.under(backend, session_keys, children="inherit") if backend else ()
        with site.serving((*STOCK, *prefix)):
            yield site


def worker_of(site: Site, helpers: tuple[int, ...] = ()) -> Server:
    return Server(f"https://127.0.0.1:{site.port}/", site.settled_workers()[0], helpers)


def compare(name: str, sites: tuple[Site, Site], target: str, *options: str) -> Row:
    return side_by_side(name, [worker_of(site) for site in sites], target, *options)


@on_host
def tls_handshakes() -> Iterator[Row]:
    close = ("-H", "Connection: close")
    for algorithm in ALGORITHMS:
        with server(algorithm) as native:
            for backend in BACKENDS:
                with server(algorithm, backend) as site:
                    name = f"{algorithm}, {backend}"
                    yield compare(name, (native, site), HANDSHAKES[backend], *close)
            with new_site(algorithm) as site, serving_by_helper(site) as helpers:
                servers = (worker_of(native), worker_of(site, helpers))
                yield side_by_side(f"{algorithm}, p11-kit", servers, "", *close)
            with server(algorithm, BACKENDS[0], session_keys=True) as site:
                name = f"{algorithm}, {BACKENDS[0]}, session-keys"
                target = SESSION_HANDSHAKES if BACKENDS[0] == "pku" else ""
                yield compare(name, (native, site), target, *close)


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
                target = SESSION_REPLIES if backend == "pku" else ""
                yield compare(f"1 KiB replies, {backend}", (native, site), target)


def rate(site: Site, request: Callable[[], object], count: int) -> float:
    """For each billion instructions: the guest's clock gives each one a nanosecond."""
    worker = worker_of(site)
    for _ in range(5):
        request()
    before = worker.cpu_seconds()
    for _ in range(count):
        request()
    return count / (worker.cpu_seconds() - before)


def rates(algorithm: str, backend: str = "", session_keys: bool = False) -> tuple[float, float]:
    """Of handshakes, and of replies on one connection."""
    with server(algorithm, backend, session_keys) as site:
        client = site.client("site")
        client.set_ecdh_curve("prime256v1")  # A dearer exchange would hide the cost.
        handshakes = rate(site, lambda: site.connect("site", client).close(), 50)
        with site.connect("site", client) as connection:
            return handshakes, rate(site, lambda: site.fetch("site", connection), 1000)


@in_guest(Machine("6.12", count_instructions=True))
def tls_counted() -> Iterator[Row]:
    unit = "per billion instructions"
    for algorithm in ALGORITHMS:
        native, keys, sessions = (
            rates(algorithm),
            rates(algorithm, "pku"),
            rates(algorithm, "pku", True),
        )
        yield Row(f"{algorithm}, pku", keys[0], unit, native[0], HANDSHAKES["pku"])
        name = f"{algorithm}, pku, session-keys"
        yield Row(name, sessions[0], unit, native[0], SESSION_HANDSHAKES)
    yield Row("1 KiB replies, pku", sessions[1], unit, native[1], SESSION_REPLIES)
