# SPDX-License-Identifier: Apache-2.0
"""What an ordinary user may do. It takes root to be two users, so this runs in a guest."""

import json
import os
import socket
from contextlib import ExitStack, contextmanager

import pytest

from tests.e2e.daemon import STRAY_WRITE, ask, pids, protected, running_daemon, step
from tests.support import KEYWALL, PYTHON, keywall, run, wait_for

pytestmark = pytest.mark.machine(kernel="6.12")
NOBODY = 65534


@pytest.fixture
def daemon(public_tmp, monkeypatch):
    yield from running_daemon(public_tmp, monkeypatch)


@contextmanager
def as_nobody():
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)


def as_user(*words):
    """The command is passed by descriptor, because its folder may be closed to the user."""
    with KEYWALL.open("rb") as command:
        fd = command.fileno()
        return run(f"/proc/self/fd/{fd}", *words, user=NOBODY, pass_fds=[fd], cwd="/")


def test_a_user_sees_only_its_own_and_cannot_reload(daemon):
    drop_root = f"os.setuid({NOBODY}); input(); print(flush=True); input()"
    with protected() as roots, protected(drop_root) as own:
        step(own)
        keywall("run", "--", PYTHON, "-c", STRAY_WRITE, errors="replace")
        assert (sorted(pids()), len(ask("events")["events"])) == (sorted([roots.pid, own.pid]), 1)
        seen = json.loads(as_user("status", "--json").stdout)["processes"]
        assert [process["pid"] for process in seen] == [own.pid]
        assert as_user("domains", roots.pid).returncode == 1
        assert json.loads(as_user("events", "--json").stdout)["events"] == []
        assert "permission denied" in as_user("reload").stderr


def test_a_user_gets_256_connections_and_root_is_still_served(daemon):
    with ExitStack() as stack:
        clients = [stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(260)]
        with as_nobody():
            for client in clients:
                client.connect(str(daemon.runtime / "sdk.sock"))
        assert sum(client.recv(1) != b"" for client in clients) == 256
        assert ask("status")["policies"]
    wait_for(lambda: as_user("status").returncode == 0)
