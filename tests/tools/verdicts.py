# SPDX-License-Identifier: Apache-2.0
"""Runs a batch of pytest tests on the host or in a guest. Only a reported pass is a pass."""

import json
import os
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

from tests.guest.harness.guest import Guest
from tests.guest.harness.machine import Machine
from tests.tools.job import POLL_SECONDS, Job
from tests.tools.paths import PYTHON, ROOT

PYTEST = [PYTHON, "-m", "pytest", "-c", f"{ROOT}/tests/pytest.ini", f"--rootdir={ROOT}"]
PYTEST_ENVIRONMENT = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

# To boot and collect, and between two tests.
IDLE_TIMEOUT = 600
# How long a test that its own alarm interrupted gets to clean up, at most.
GRACE = 60

interrupted = threading.Event()


@dataclass(frozen=True)
class Verdict:
    name: str
    place: str
    outcome: str  # passed, failed or skipped
    seconds: float = 0
    detail: str = ""


@dataclass
class Batch:
    machine: Machine | None  # None is the host
    timeouts: dict[str, int]  # by the name of the test

    @property
    def place(self) -> str:
        return str(self.machine or "host")


def run_batch(batch: Batch) -> Iterator[Verdict]:
    """Gives every test a verdict. After a hang or a crash, the rest get a fresh start."""
    pending = dict(batch.timeouts)
    while pending and not interrupted.is_set():
        with Guest(batch.machine) if batch.machine else Job() as job:
            (job.directory / "selection").write_text(json.dumps(list(pending)))
            files = dict.fromkeys(name.partition("::")[0] for name in pending)
            command = [*PYTEST, "-q", f"--job={job.directory_inside}", *files]
            job.start(command, ROOT, PYTEST_ENVIRONMENT)
            yield from _follow(job, batch.place, pending)


def _follow(job: Job, place: str, pending: dict[str, int]) -> Iterator[Verdict]:
    """Removes from `pending` each test that it gives a verdict, which is at least one."""
    current = None
    since = time.monotonic()
    while pending and not interrupted.is_set():
        ended = not job.running()
        for line in job.read("verdicts", whole_lines=True).splitlines():
            message = json.loads(line)
            name, outcome = message["name"], message["outcome"]
            seconds, since = time.monotonic() - since, time.monotonic()
            current = name if outcome == "started" else None
            if not current:
                del pending[name]
                if outcome == "skipped" and os.environ.get("CI") == "true":
                    yield Verdict(name, place, "failed", seconds, f"skipped: {message['detail']}")
                else:
                    yield Verdict(name, place, outcome, seconds, message["detail"])

        limit = pending[current] + min(pending[current], GRACE) if current else IDLE_TIMEOUT
        waited = time.monotonic() - since
        if ended or waited > limit:
            cause = "no verdict: the run ended" if ended else f"hung: silent for {limit} s"
            detail = f"{cause}\n{job.last_words()}"
            # With no test to blame, another start would end the same way.
            for name in [current] if current else list(pending):
                del pending[name]
                yield Verdict(name, place, "failed", waited, detail)
                detail = cause
            return
        time.sleep(POLL_SECONDS)
