# SPDX-License-Identifier: Apache-2.0
"""haproxy with regex ACLs under tls-keys and "jit: inspect", beside native haproxy."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.bench.rows import Machine, Row, in_guest, on_host
from tests.bench.web_load import STOCK, Server, side_by_side
from tests.e2e.keys.haproxy import PATH, haproxy
from tests.e2e.tls.site import Site
from tests.support import cpu_has, run

REQUESTS = 1000


@contextmanager
def server(backend: str = "") -> Iterator[Server]:
    with tempfile.TemporaryDirectory(prefix="kw-") as name:
        site = Site(Path(name))
        prefix = site.under(backend, jit="inspect") if backend else ()
        with haproxy(site, (*STOCK, *prefix)) as pid:
            yield Server(f"https://127.0.0.1:{site.port}{PATH}", pid)


@on_host
def haproxy_regexes() -> Iterator[Row]:
    for backend in ("pku", "mprotect") if cpu_has("ospke") else ("mprotect",):
        with server() as native, server(backend) as protected:
            yield side_by_side(f"requests, {backend}", (native, protected), ">= 0.97x")


def instructions_for_a_request(backend: str = "") -> float:
    """The guest's clock gives each instruction a nanosecond."""
    with server(backend) as one:
        fetch = (*STOCK, "curl", "-sSfk", "--noproxy", "*")
        run(*fetch, f"{one.url}?[1-20]", check=True)
        costs = []
        for count in (20, 20 + REQUESTS):  # Each has one handshake, which cancels out.
            before = one.cpu_seconds()
            run(*fetch, f"{one.url}?[1-{count}]", check=True)
            costs.append(one.cpu_seconds() - before)
    return (costs[1] - costs[0]) * 1e9 / REQUESTS


@in_guest(Machine("6.12", count_instructions=True))
def haproxy_regexes_counted() -> Iterator[Row]:
    native, protected = (1e9 / instructions_for_a_request(backend) for backend in ("", "pku"))
    yield Row("requests, pku", protected, "per billion instructions", native, ">= 0.97x")
