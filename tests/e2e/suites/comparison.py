# SPDX-License-Identifier: Apache-2.0
"""Runs other people's tests natively and under a policy, and holds the docs to the differences."""

import contextlib
import itertools
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tests.e2e.suites import glibc, stress_ng
from tests.support import MONITOR, ROOT

# For each, how many tests must pass natively for the comparison to mean something.
SUITES = {
    **{f"stress-ng/{group}": len(names) * 3 // 4 for group, names in stress_ng.GROUPS.items()},
    "glibc/dlfcn": 12,
    "glibc/signal": 12,
    "glibc/nptl": 300,
}
POLICY = {"version": 1, "children": "inherit", "domains": {"z": {"protect": ["libz.so.1"]}}}
SECONDS = 120
AT_ONCE = 8  # Most of the tests mostly sleep.

# Each run is a user of its own, so it can signal no other, and an event says whose it is.
_users = itertools.count(61000)


@dataclass
class Outcome:
    user: int
    verdict: str
    output: str
    complaints: list[str]


def _verdict(command: Sequence[object], status: int, output: str) -> str:
    if status == 0 and "stress-ng" in command:
        # It also exits with 0 if it gave up, or did nothing.
        worked = re.search(r"(?m)^stress-ng: metrc: \S+ [a-z-]+ +[1-9]", output)
        return "passed" if worked else "did nothing"
    return f"status {status}" if status else "passed"


def _run(command: Sequence[object], folder: Path) -> Outcome:
    user = next(_users)
    limits = ["prlimit", "--core=0"]
    identity = {}
    if os.geteuid() == 0:
        identity = {"user": user, "group": user, "extra_groups": []}
        limits.append("--nproc=1024")
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(
            [*limits, *map(str, command)],
            cwd=folder,
            env={"PATH": os.defpath, "TMPDIR": str(folder)},
            start_new_session=True,
            **{"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, **identity},
        )
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(SECONDS)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        log.seek(0)
        output = log.read()
    complaints = re.findall(r"keywall: \S+\[\d+\].*", output)
    return Outcome(user, _verdict(command, process.returncode, output), output, complaints)


def documented(place: str) -> set[str]:
    """The tests that docs/security.md says differ on "mprotect", on "pku" or with the "hooks"."""
    places = {
        "Always": ("mprotect", "pku", "hooks"),
        "On `pku`": ("pku", "hooks"),
        "With the hooks": ("hooks",),
    }
    table = (ROOT / "docs/security.md").read_text().split("| Test | Differs | Because |\n")[1]
    rows = [line.split(" | ") for line in table.split("\n\n")[0].splitlines()[1:]]
    return {
        name for row in rows if place in places[row[1]] for name in re.findall(r"`(.+?)`", row[0])
    }


def make_launcher(folder: Path) -> Path:
    """A program for the policy to match. Every test runs as its child."""
    return Path(shutil.copy("/usr/bin/env", folder / "launcher"))


def compare(
    suite: str,
    launcher: Path,
    protection: Sequence[object],
    place: str,
    events: Callable[[], list[dict]] = list,
) -> None:
    """A test differs if it fails in another way, or if Keywall has anything to say about it."""
    child = _run([*protection, launcher, "cat", "/proc/self/maps"], launcher.parent)
    assert MONITOR.name in child.output, child
    source, part = suite.split("/")
    folders = [Path(tempfile.mkdtemp(dir=launcher.parent)) for _ in ("native", "protected")]
    for folder in folders:
        commands = glibc.unpack(part, folder) if source == "glibc" else stress_ng.commands(part)
        folder.chmod(0o1777)

    def both_ways(command: list[str]) -> tuple[Outcome, Outcome]:
        native = _run(["env", *command], folders[0])
        return native, _run([*protection, launcher, *command], folders[1])

    with ThreadPoolExecutor(AT_ONCE if source == "glibc" else 2) as pool:
        outcomes = dict(zip(commands, pool.map(both_ways, commands.values()), strict=True))
    seen = events()
    differences = {}
    for name, (native, protected) in outcomes.items():
        protected.complaints += [str(event) for event in seen if event["uid"] == protected.user]
        if protected.verdict not in (native.verdict, "passed") or protected.complaints:
            differences[name] = (
                f"{name}: {native.verdict} natively, {protected.verdict} under the policy",
                *protected.complaints[:3],
                protected.output[-600:],
            )

    controls = {name: native.verdict for name, (native, _) in outcomes.items()}
    unfit = {name: verdict for name, verdict in controls.items() if verdict != "passed"}
    print(f"{len(outcomes)} ran; these differ: {list(differences)}; natively: {unfit}")
    assert len(outcomes) - len(unfit) >= SUITES[suite], "too few tests build and pass natively"
    listed = documented(place) & set(outcomes)
    unlisted = [line for name in differences.keys() - listed for line in differences[name]]
    assert not unlisted, "\n".join(unlisted)
    assert listed == set(differences), "docs/security.md lists a test that doesn't differ"
