# SPDX-License-Identifier: Apache-2.0
"""nginx drops a zlib stream without deflateEnd when a client hangs up."""

import random
import re
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.catalogue.libraries.driver import confining
from tests.support import ROOT, background, wait_for

pytestmark = [pytest.mark.catalogue, pytest.mark.needs_keys, pytest.mark.timeout(900)]

CLIENTS, ROUNDS = 10, 8
STATE = 200 << 10  # Less than what each stream holds.


def request(folder, name):
    client = socket.socket(socket.AF_UNIX)
    client.connect(str(folder / "web.sock"))
    headers = "Host: web\r\nAccept-Encoding: gzip\r\nConnection: close\r\n"
    client.sendall(f"GET /{name} HTTP/1.1\r\n{headers}\r\n".encode())
    assert client.recv(4096).startswith(b"HTTP/1.1 200")
    return client


def break_off_downloads(folder):
    with ExitStack() as clients:
        for _ in range(CLIENTS):
            clients.enter_context(request(folder, "large"))
        request(folder, "small").close()  # nginx has one thread, so by now it waits for them all.
    request(folder, "small").close()


def growth(folder, profile=None):
    prefix = confining(folder, "libz.so.1", profile=profile)
    (folder / "large").write_bytes(random.Random(1).randbytes(2 << 20))
    (folder / "small").write_text("walls\n" * 20)
    settings = Path(__file__).with_name("nginx.conf")
    command = ("/usr/sbin/nginx", "-p", ".", "-e", "stderr", "-c", settings)
    with background(*prefix, *command, cwd=folder):
        pid = folder / "nginx.pid"
        wait_for(lambda: pid.exists() and pid.read_text(), "nginx")
        status = Path(f"/proc/{pid.read_text().strip()}/status")
        sizes = []
        for _ in range(1 + ROUNDS):
            break_off_downloads(folder)
            sizes.append(int(re.search(r"VmRSS:\s*(\d+)", status.read_text())[1]) << 10)
    return sizes[-1] - sizes[0]


def test_libz_does_not_grow_nginx(public_tmp):
    shipped = (ROOT / "policies/profiles/libz.so.1.yaml").read_text()
    assert growth(public_tmp / "shipped") < 2 * CLIENTS * STATE
    # The control: with no clean-up to call, the states stay.
    leaking = re.sub(r"cleanup: \w+,?", "", shipped)
    assert growth(public_tmp / "leaking", leaking) > ROUNDS * CLIENTS * STATE / 2
