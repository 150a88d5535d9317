# SPDX-License-Identifier: Apache-2.0
"""What keywalld says to a service manager, and the sockets that it takes from one."""

import os
import signal
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.e2e.daemon import POLICY, ask, idle_daemon, stray_write
from tests.support import background, keywall, run, wait_for


@pytest.fixture
def daemon(public_tmp, monkeypatch):
    yield from idle_daemon(public_tmp, monkeypatch)


@contextmanager
def managed(daemon, **variables):
    """Starts the daemon, and gives a function that returns its next notification."""
    path = str(daemon.runtime.with_name("notify"))
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(path)
        manager.settimeout(120)
        environment = {**os.environ, "NOTIFY_SOCKET": path, **variables}
        with background(*daemon.command, env=environment) as daemon.process:
            yield lambda: manager.recv(4096).decode().splitlines()


def test_ready_means_enforcing_and_every_reload_ends(daemon):
    with managed(daemon) as hear:
        assert hear() == ["READY=1", "STATUS=policies in force: 1; hooks: off"]
        daemon.process.send_signal(signal.SIGSTOP)
        assert stray_write() == -signal.SIGSEGV
        daemon.process.send_signal(signal.SIGCONT)

        for text, status in ((POLICY, 0), ("version: 2", 1)):
            daemon.policy.write_text(text)
            assert keywall("reload").returncode == status
            assert (hear()[0], hear()[0]) == ("RELOADING=1", "READY=1")
        daemon.process.terminate()
        assert (hear(), daemon.process.wait()) == (["STOPPING=1"], 0)


def test_the_watchdog_hears_from_the_daemon(daemon):
    with managed(daemon, WATCHDOG_USEC="200000") as hear:
        assert [hear()[0] for _ in range(4)] == ["READY=1", *["WATCHDOG=1"] * 3]


def test_a_client_starts_the_daemon_and_the_sockets_outlast_it(daemon):
    daemon.runtime.mkdir()
    sockets = [daemon.runtime / "sdk.sock", daemon.runtime / "admin.sock"]
    activate = ["systemd-socket-activate", *(f"--listen={path}" for path in sockets)]
    with background(*activate, *daemon.command, stderr=subprocess.PIPE) as process:
        assert all("Listening" in process.stderr.readline() for _ in sockets)
        inodes = [path.stat().st_ino for path in sockets]
        assert [policy["name"] for policy in ask("status")["policies"]] == ["billing"]
        process.terminate()
        assert process.wait() == 0
    assert [path.stat().st_ino for path in sockets] == inodes


def test_a_socket_at_another_path_is_refused(daemon, public_tmp):
    path = public_tmp / "other.sock"
    command = ["systemd-socket-activate", f"--listen={path}", *daemon.command]
    with background(*command, stderr=subprocess.PIPE) as process:
        assert "Listening" in process.stderr.readline()
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(path))
        assert (process.wait(), "ListenStream" in process.stderr.read()) == (1, True)


def test_an_audit_marker_lets_violations_through_until_it_goes(daemon, public_tmp):
    marker = public_tmp / "audit.d/billing"
    marker.parent.mkdir(0o755)
    marker.touch()
    with managed(daemon) as hear:
        hear()
        assert stray_write() == 0
        assert wait_for(lambda: ask("events")["events"])[0]["outcome"] == "audit"
        (policy,) = ask("status")["policies"]
        assert (policy["mode"], policy["audit_marker"]) == ("audit", True)
        marker.unlink()
        keywall("reload", check=True)
        assert stray_write() == -signal.SIGSEGV

        marker.touch()
        marker.parent.chmod(0o777)
        assert "writable by its group or by others" in keywall("reload").stderr
        assert stray_write() == -signal.SIGSEGV


def test_only_the_system_daemon_takes_a_kernel_section_or_unloads(daemon):
    with managed(daemon) as hear:
        hear()
        daemon.policy.write_text("version: 1\nkernel: {reserved-pkeys: 1}\n")
        assert "billing.yaml:2:1: kernel: only the system daemon" in keywall("reload").stderr
    assert run(*daemon.command, "--unload").returncode == 2
