# SPDX-License-Identifier: Apache-2.0
"""The `syscall` instructions of glibc that the monitor diverts or watches."""

import os

import pytest

from tests.e2e.inspect import LIBC
from tests.e2e.protected import threads_allowed, under
from tests.support import PYTHON, run

SHMAT, RMDIR = 30, 84
ZLIB = {"z": {"protect": ["libz.so.1"]}}
PROGRAM = (PYTHON, "-I", "-c", "import zlib")
SQLITE = {"db": {"protect": ["libsqlite3.so.0"], "outside": "no-access"}}
PRELUDE = """
import ctypes, threading, time
libc, sqlite = ctypes.CDLL(None), ctypes.CDLL("libsqlite3.so.0")
"""


def libc_that_hides(directory, number):
    """The environment for a copy of libc that loads the call's number in a roundabout way."""
    syscall = b"\x0f\x05"
    usual = bytes([0xB8, number, 0, 0, 0]) + syscall
    roundabout = bytes([0x6A, number, 0x58, 0x90, 0x90]) + syscall  # push, pop %rax, nop, nop
    original = LIBC.read_bytes()
    assert usual in original
    (directory / LIBC.name).write_bytes(original.replace(usual, roundabout))
    return {**os.environ, "LD_LIBRARY_PATH": str(directory)}


@pytest.mark.parametrize("mode", ["enforce", "audit"])
def test_this_glibc_has_every_site(backend, tmp_path, mode):
    result = under(tmp_path, backend, ZLIB, *PROGRAM, policy={"mode": mode})
    assert (result.returncode, result.stderr) == (0, "")


def test_a_call_that_cannot_be_diverted_stops_the_program(backend, tmp_path):
    environment = libc_that_hides(tmp_path, SHMAT)
    run(*PROGRAM, env=environment, check=True)
    result = under(tmp_path, backend, ZLIB, *PROGRAM, env=environment)
    assert result.returncode == 125
    assert f"can't find where libc.so.6 makes system call {SHMAT}, which" in result.stderr


def test_a_call_that_cannot_be_watched_is_named(backend, tmp_path):
    environment = libc_that_hides(tmp_path, RMDIR)
    result = under(tmp_path, backend, ZLIB, *PROGRAM, policy={"mode": "audit"}, env=environment)
    assert result.returncode == 0
    (line,) = result.stderr.splitlines()
    assert f"can't find where libc.so.6 makes system call {RMDIR}, so" in line


def test_a_call_on_closed_memory_is_reported_in_a_program_with_threads(backend, tmp_path):
    script = f"""{PRELUDE}
sqlite.sqlite3_open(b":memory:", ctypes.byref(database := ctypes.c_void_p()))
(thread := threading.Thread()).start(); thread.join()
print(libc.write(ctypes.CDLL(None).open(b"{tmp_path}/out", 0o101, 0o600), database, 8))
"""
    command = (PYTHON, "-I", "-c", script)
    assert run(*command).stdout == "8\n"
    result = under(tmp_path, backend, SQLITE, *command, policy=threads_allowed(backend))
    assert result.stdout == "-1\n"
    assert "asked the kernel to read" in result.stderr


def test_a_thread_that_waits_in_a_call_can_be_cancelled(backend, tmp_path):
    script = f"""{PRELUDE}
thread, result = ctypes.c_void_p(), ctypes.c_long()
libc.pthread_create(ctypes.byref(thread), None, libc.pause, None)
time.sleep(0.3)
libc.pthread_cancel(thread), libc.pthread_join(thread, ctypes.byref(result))
print(result.value)
"""
    command = (PYTHON, "-I", "-c", script)
    result = under(tmp_path, backend, SQLITE, *command, policy=threads_allowed(backend))
    assert (result.stdout, result.stderr) == (run(*command).stdout, "") == ("-1\n", "")
