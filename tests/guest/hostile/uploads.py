# SPDX-License-Identifier: Apache-2.0
"""Runs examples/uploads under load, with its decoder confined."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.support import KEYWALL, ROOT, TESTBIN, background, run

CLIENTS = 8


class Load(NamedTuple):
    wrong: int
    turned_down: int
    grown_kibibytes: int


def under_load(violations):
    domain = {"confine": [str(TESTBIN / "libpicture.so")], "reads": "lent", "on-violation": "fail"}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "profiles.d").mkdir(mode=0o755)
        shutil.copy(ROOT / "examples/uploads/profiles.d/libpicture.so.yaml", folder / "profiles.d")
        (folder / "policy.yaml").write_text(json.dumps({"version": 1, "domains": {"d": domain}}))
        command = (KEYWALL, "run", "--policy", folder / "policy.yaml", "--")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with background(*command, TESTBIN / "upload-service", folder / "s", **pipes) as service:
            rollup = Path(f"/proc/{int(service.stdout.readline())}/smaps_rollup")

            def send(count):
                result = run(TESTBIN / "upload-load", folder / "s", count // CLIENTS, check=True)
                size = re.search(r"Anonymous:\s*(\d+)", rollup.read_text())[1]
                return *map(int, result.stdout.split()), int(size)

            warm = send(100)
            wrong, turned_down, size = send(violations)
            return Load(warm[0] + wrong, turned_down, size - warm[2])
