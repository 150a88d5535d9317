# SPDX-License-Identifier: Apache-2.0
"""Debian's Python, with SQLite in a read-only domain."""

import json
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from stage import HERE, expect, heading, show, start

SERVICE = ("/usr/bin/python3", "-S", "billing.py")


def without_keywall() -> str:
    heading("Python and SQLite, without Keywall")
    rows: str = show(*SERVICE, "report").stdout
    expect("owes 0000" in show(*SERVICE, "stray").stdout, "the stray write changed SQLite's data")
    return rows


def with_keywall(run: tuple[str, ...], rows: str) -> dict[str, str]:
    """Returns what the daemon says of the process."""
    expect(rows and show(*run, *SERVICE, "report").stdout == rows, "the rows are the same")
    stray = show(*run, *SERVICE, "stray")
    stopped = stray.returncode == -signal.SIGSEGV and 'in domain "db"' in stray.stderr
    expect(stopped and "owes 0000" not in stray.stdout, "the stray write was stopped")

    with start(*run, *SERVICE, "wait") as service:
        assert service.stdout is not None
        service.stdout.readline()
        variables = daemon_of(service.pid)
        show("keywall", "domains", quiet=False, **variables)
        reply = show("keywall", "domains", "--json", quiet=True, **variables).stdout
    (process,) = json.loads(reply)["processes"]
    (domain,) = process["domains"]
    expect(domain["name"] == "db" and domain["size"], "the daemon shows the domain, over gRPC")
    return dict(process)


def daemon_of(pid: int) -> dict[str, str]:
    """How to reach the daemon that `keywall run --policy` embeds. Empty for the system's."""
    name = "KEYWALL_RUNTIME_DIR"
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_text(errors="replace").rpartition(")")[2].split()[1]) == pid:
                entries = (stat.parent / "environ").read_text(errors="replace").split("\0")
                return dict(e.split("=", 1) for e in entries if e.startswith(f"{name}="))
        except OSError:
            continue
    return {}


def unprivileged() -> None:
    rows = without_keywall()
    heading("The same program under a policy")
    show("cat", "billing.yaml")
    with_keywall(("keywall", "run", "--policy", "billing.yaml", "--"), rows)


def wait_for_daemon(daemon: subprocess.Popen[str]) -> None:
    while daemon.poll() is None and show("keywall", "status", quiet=True).returncode:
        time.sleep(0.2)
    expect(daemon.returncode is None, "the daemon is up, and its hooks fire")


def bare_start_is_refused() -> bool:
    result = show(*SERVICE, "report")
    return result.returncode != 0 and not result.stdout


def whole_stack() -> None:
    rows = without_keywall()
    heading("The same program under the system daemon and its hooks")
    show("cat", "billing.yaml")
    with tempfile.TemporaryDirectory() as policies:
        shutil.copy(HERE / "billing.yaml", policies)
        with start("keywalld", "--policies", policies) as daemon:
            try:
                wait_for_daemon(daemon)
                process = with_keywall(("keywall", "run", "--"), rows)
                expect(process["backend"] == "pku", "protection keys hold the wall")
                expect("fault" in show("keywall", "events").stdout, "the violation is an event")
                expect(bare_start_is_refused(), "the program can't start without the monitor")
            finally:
                daemon.kill()

        heading("After kill -9 of the daemon")
        try:
            expect(bare_start_is_refused(), "the program still can't start without the monitor")
            stray = show("keywall", "run", "--", *SERVICE, "stray")
            expect(stray.returncode == -signal.SIGSEGV, "the stray write is still stopped")
            mapping = "import mmap; mmap.mmap(-1, 4096, prot=7)"
            denied = show("keywall", "run", "--", *SERVICE[:2], "-c", mapping).stderr
            expect("PermissionError" in denied, "writable code is still denied")
        finally:
            shutil.rmtree("/sys/fs/bpf/keywall")
