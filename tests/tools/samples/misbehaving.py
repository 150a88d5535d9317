# SPDX-License-Identifier: Apache-2.0
"""Tests that go wrong on purpose, for tests/e2e/test_harness.py. Their order matters."""

import os
import signal
import time
from pathlib import Path

import pytest

from tests.support import inside_guest

WARNING = "<4>WARNING: CPU: 0 PID: 1 at lib/sample.c:7 sample_function+0x10/0x20\n"


def log_a_warning():
    assert inside_guest()
    Path("/dev/kmsg").write_text(WARNING)


def test_passes():
    assert os.getpid() > 1


def test_fails():
    assert os.getpid() == 0, "the sample's own message"


def test_skips():
    pytest.skip("the sample's own reason")


@pytest.fixture
def bad_teardown():
    yield
    raise RuntimeError("the teardown's own message")


def test_fails_in_teardown(bad_teardown):
    assert bad_teardown is None


@pytest.mark.timeout(1)
def test_sleeps():
    time.sleep(600)


def test_hangs():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
    time.sleep(600)


def test_prints_a_pass_and_exits(capfd):
    with capfd.disabled():
        print("PASSED\n1 passed, 0 failed", flush=True)
    os._exit(0)


def test_warns():
    log_a_warning()


@pytest.mark.kernel_warning("sample_function")
def test_warns_as_declared():
    log_a_warning()


@pytest.mark.kernel_warning("other_function")
def test_warns_otherwise():
    log_a_warning()


def test_panics():
    assert inside_guest()
    Path("/proc/sysrq-trigger").write_text("c")


def test_comes_last():
    assert os.getpid() > 1
