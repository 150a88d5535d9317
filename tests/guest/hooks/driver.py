# SPDX-License-Identifier: Apache-2.0
"""Drives the hooks without the daemon, and runs the probe under the stand-in monitor."""

import shutil
import subprocess
from collections import namedtuple
from contextlib import contextmanager
from pathlib import Path

from tests.support import TESTBIN, background, run

# A copy, because other users may be unable to reach the checkout.
STAND_IN = Path("/run/hook_stand_in.so")
MONITORED = {"LD_AUDIT": str(STAND_IN)}
NOBODY = 65534

# From sdk/abi.
AUDIT, INHERIT, WRITABLE = 1, 4, 8
OUTCOMES = (None, "fault", "denial", "kill", "audit")
CAUSES = {2: "write", 3: "no-monitor", 4: "writable-code", 5: "unvetted-code", 9: "kernel-route"}

# Every byte differs, so a mistake in their order shows.
GRANT = 0xF1E2D3C4B5A69788

Policy = namedtuple("Policy", "matches flags grant name", defaults=(0, GRANT, "test"))
Event = namedtuple("Event", "pid uid grant outcome cause detail")


class Driver:
    def __init__(self):
        shutil.copy(TESTBIN / STAND_IN.name, STAND_IN)
        self.start()

    def start(self):
        self._process = subprocess.Popen(
            TESTBIN / "hook_driver", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self._answer()

    def kill(self):
        self._process.kill()
        self._process.communicate()

    def _answer(self):
        lines = []
        for line in self._process.stdout:
            if line == "ok\n":
                return lines
            if line.startswith("error: "):
                raise RuntimeError(line)
            lines.append(line.rstrip("\n"))
        raise RuntimeError("the driver ended")

    def _ask(self, *lines):
        self._process.stdin.write("\n".join(lines) + "\n")
        self._process.stdin.flush()
        return self._answer()

    def apply(self, *policies):
        lines = [
            f"policy {name} {grant} {flags} {' '.join(map(str, matches))}"
            for matches, flags, grant, name in policies
        ]
        self._ask(*lines, f"apply {STAND_IN}")

    def match(self, *matches, flags=0):
        self.apply(Policy(matches, flags))

    def events(self):
        rows = (line.split(" ", 5) for line in self._ask("events"))
        return [
            Event(int(pid), int(uid), int(grant), OUTCOMES[int(how)], CAUSES[int(why)], detail)
            for pid, uid, grant, how, why, detail in rows
        ]

    def verdicts(self):
        return [(event.outcome, event.cause) for event in self.events()]

    def processes(self):
        """Maps a pid to its uid, its grant and the mark of its latest enrolment."""
        rows = (line.split() for line in self._ask("processes"))
        return {int(pid): (int(uid), int(grant), mark) for pid, uid, grant, mark in rows}

    def failures(self):
        return self._ask("failures")

    def lost(self):
        return int(self._ask("lost")[0])


def results_in(output):
    return [line.rsplit(" ", 1)[1] for line in output.splitlines()]


def results(*command, **options):
    """What the probe says of each action: "ok", an errno's name, or a grant's id."""
    return results_in(run(*command, check=True, **{"env": MONITORED, **options}).stdout)


@contextmanager
def waiting(*command, **options):
    """Runs the probe up to its "wait". Gives the pid there, and a function that runs the rest."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": MONITORED}
    with background(*command, **{**pipes, **options}) as process:
        line = next(line for line in process.stdout if line.startswith("wait "))
        yield int(line.split()[1]), lambda: results_in(process.communicate("\n")[0])
