# SPDX-License-Identifier: Apache-2.0
"""A keywalld with no hooks in a temporary folder, and processes for it to protect."""

import json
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
        self.command = [KEYWALLD, "--no-hooks", "--policies", self.policy.parent]
        self.command += ["--runtime-dir", self.runtime]
        self.process = None

    def channel(self, name="admin.sock"):
        return grpc.insecure_channel(f"unix:{self.runtime / name}")

    def call(self, method, request=b"", **options):
        with self.channel() as channel:
            try:
                return channel.unary_unary(method)(request, timeout=120, **options)
            except grpc.RpcError as error:
                return error.code()


def running_daemon(public_tmp, monkeypatch):
    daemon = Daemon(public_tmp)
    daemon.policy.parent.mkdir(0o755)
    daemon.policy.touch(0o644)
    daemon.policy.write_text(POLICY)
    monkeypatch.setenv("KEYWALL_RUNTIME_DIR", str(daemon.runtime))
    with background(*daemon.command, stderr=subprocess.PIPE, umask=0o077) as daemon.process:
        assert "ready" in daemon.process.stderr.readline()
        yield daemon


def ask(*words):
    return json.loads(keywall(*words, "--json", check=True).stdout)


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
