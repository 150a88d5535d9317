# SPDX-License-Identifier: Apache-2.0
"""A keywalld with no hooks in a temporary folder, and processes for it to protect."""

import json
import shutil
import socket
import struct
import subprocess
from contextlib import contextmanager

import grpc

from tests.support import KEYWALL, KEYWALLD, PYTHON, background, keywall

POLICY = f"""\
version: 1
match:
  programs: [{PYTHON}]
domains:
  db:
    protect: [libsqlite3.so.0]
    outside: read-only
"""
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}

STRAY_WRITE = r"""
import ctypes
ctypes.CDLL(None).prctl(15, b'a"\x1b[2J\n\xff')
sqlite = ctypes.CDLL("libsqlite3.so.0")
sqlite.sqlite3_open(b":memory:", ctypes.byref(database := ctypes.c_void_p()))
ctypes.memset(database, 0, 8)
"""

FORK = """import os
if os.fork():
    os.wait(); os._exit(0)
print(os.getpid(), flush=True)
"""


class Daemon:
    def __init__(self, directory):
        self.runtime = directory / "run"
        self.policy = directory / "policies/billing.yaml"
        self.store = directory / "state/last-good"
        self.command = [KEYWALLD, "--no-hooks", "--policies", self.policy.parent]
        self.command += ["--runtime-dir", self.runtime, "--state-dir", self.store.parent]
        self.process = None

    def start(self):
        """Returns the log so far: up to "ready", or all of it if the daemon gave up."""
        self.kill()
        self.process = subprocess.Popen(self.command, stderr=subprocess.PIPE, text=True)
        log = ""
        while ": ready;" not in log and (line := self.process.stderr.readline()):
            log += line
        return log

    def kill(self):
        if self.process:
            with self.process:
                self.process.kill()

    def reboot(self):
        """Ends the daemon, and loses what a reboot would."""
        self.kill()
        shutil.rmtree(self.runtime)

    def channel(self, name="admin.sock"):
        return grpc.insecure_channel(f"unix:{self.runtime / name}")

    def call(self, method, request=b"", **options):
        with self.channel() as channel:
            try:
                return channel.unary_unary(method)(request, timeout=120, **options)
            except grpc.RpcError as error:
                return error.code()


def idle_daemon(public_tmp, monkeypatch):
    """With one policy, and not yet started."""
    daemon = Daemon(public_tmp)
    daemon.policy.parent.mkdir(0o755)
    daemon.policy.touch(0o644)
    daemon.policy.write_text(POLICY)
    monkeypatch.setenv("KEYWALL_RUNTIME_DIR", str(daemon.runtime))
    try:
        yield daemon
    finally:
        daemon.kill()


def running_daemon(public_tmp, monkeypatch):
    with (
        contextmanager(idle_daemon)(public_tmp, monkeypatch) as daemon,
        background(*daemon.command, stderr=subprocess.PIPE, umask=0o077) as daemon.process,
    ):
        assert "ready" in daemon.process.stderr.readline()
        yield daemon


def ask(*words):
    return json.loads(keywall(*words, "--json", check=True).stdout)


def stray_write():
    """How a program that violates POLICY ends."""
    return keywall("run", "--", PYTHON, "-c", STRAY_WRITE, errors="replace").returncode


def event_report(grant, size=384, outcome=1, cause=2, domain=b"", text=b""):
    """A struct kw_event. `text` fills the program, the code and the detail."""
    fields = (1, 2, size, grant, outcome, cause, text, domain, text, text)
    return struct.pack("<HHIQHH20x16s64s128s128s", *fields).ljust(size, b"\0")


@contextmanager
def reporting(daemon):
    """Gives a function that sends the daemon a report, as a monitor would."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
        sender.connect(str(daemon.runtime / "report.sock"))
        yield sender.send


def first_grant():
    return int(ask("status")["policies"][0]["grant"], 16)


def pids():
    return [process["pid"] for process in ask("domains")["processes"]]


@contextmanager
def protected(script="input()"):
    script = f"import os, sqlite3; print(flush=True)\n{script}"
    with background(KEYWALL, "run", "--", PYTHON, "-c", script, **PIPES) as process:
        assert process.stdout.readline() == "\n"
        yield process


def step(process):
    process.stdin.write("\n")
    process.stdin.flush()
    assert process.stdout.readline() == "\n"
