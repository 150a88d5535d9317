# SPDX-License-Identifier: Apache-2.0
"""What the tests and benchmarks share: the build's files and ways to run them."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from tests.guest.harness.machine import inside_guest as inside_guest
from tests.tools.paths import BUILD as BUILD
from tests.tools.paths import PYTHON as PYTHON
from tests.tools.paths import ROOT as ROOT

KEYWALL = BUILD / "bin/keywall"
KEYWALLD = BUILD / "bin/keywalld"
MONITOR = BUILD / "lib/keywall/keywall-monitor.so"
TESTBIN = BUILD / "testbin"
# The modules that were built for the running kernel; meaningful in the guest.
KMOD = BUILD / "kmod" / os.uname().release

Value = TypeVar("Value")


def cpu_has(flag: str) -> bool:
    """Whether /proc/cpuinfo lists a flag. "ospke" means that protection keys work."""
    return flag in Path("/proc/cpuinfo").read_text().split()


def run(*command: object, check: bool = False, **options: Any) -> subprocess.CompletedProcess[Any]:
    """subprocess.run that captures text. With `check`, a failure shows the command's output."""
    defaults: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    if "input" not in options:
        defaults["stdin"] = subprocess.DEVNULL
    result = subprocess.run([str(word) for word in command], **{**defaults, **options})
    if check and result.returncode:
        raise AssertionError(
            f"{result.args} exited with {result.returncode}\n{result.stdout}\n{result.stderr}"
        )
    return result


def keywall(*arguments: object, **options: Any) -> subprocess.CompletedProcess[Any]:
    return run(KEYWALL, *arguments, **options)


def monitor_symbols() -> dict[str, tuple[int, int]]:
    """The offset and size of each."""
    rows = [line.split() for line in run("nm", "-S", MONITOR, check=True).stdout.splitlines()]
    return {row[-1]: (int(row[0], 16), int(row[1], 16) if len(row) == 4 else 0) for row in rows}


@contextmanager
def background(*command: object, **options: Any) -> Iterator[subprocess.Popen[Any]]:
    """Runs a command for the length of a `with` block, and kills it if it is still there."""
    options.setdefault("text", True)
    with subprocess.Popen([str(word) for word in command], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition: Callable[[], Value], what: str = "", timeout: float = 120) -> Value:
    """Polls until the condition gives a true value, and returns that."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout:g} s for {what or condition}")
        time.sleep(0.05)
    return value
