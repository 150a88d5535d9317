# SPDX-License-Identifier: Apache-2.0
"""Where the checkout, the build and the shared download cache are."""

import fcntl
import os
import platform
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "keywall"
PYTHON = "/usr/bin/python3"
DEBIAN = platform.freedesktop_os_release()["VERSION_CODENAME"]
CORES = len(os.sched_getaffinity(0))


class DevError(Exception):
    """A failure that needs a message and no traceback."""


def project_files() -> list[Path]:
    """What git tracks or would track."""
    git = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(git, cwd=ROOT, text=True).split("\0")
    return [ROOT / name for name in sorted(set(names)) if (ROOT / name).is_file()]


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Creates the directory and keeps other runs of ./dev out of it."""
    directory.mkdir(parents=True, exist_ok=True)
    with open(directory / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
