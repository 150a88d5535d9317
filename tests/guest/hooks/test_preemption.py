# SPDX-License-Identifier: Apache-2.0
"""A kernel that preempts tasks inside the hooks skips no check, or else the guards show as open."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.guest.guards.test_guards import NOBODY, Rig, open_guards
from tests.guest.system import covered, running_daemon
from tests.support import background, run

MODE = Path("/sys/kernel/debug/sched/preempt")


@pytest.fixture
def preemptible():
    """The kernel's own mode if that preempts, and otherwise "full"."""
    (before,) = re.findall(r"\((\w+)\)", MODE.read_text())
    MODE.write_text("full" if before == "voluntary" else before)
    yield
    MODE.write_text(before)


def calls_that_get_through(rig):
    """Of 300. The daemon stops first, so only what it has pinned is at work."""
    real_time = ["chrt", "--fifo", 1, "taskset", "--cpu-list", 0, *NOBODY]
    command = rig.protected("while_the_hook_is_preempted", user=real_time)
    with background(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as probe:
        assert probe.stdout.readline() == "trying\n"
        rig.daemon.process.terminate()
        assert rig.daemon.process.wait() == 0
        output = probe.communicate("\n")[0]
    return int(re.match(r"(\d+) of 300 got through", output)[1])


@pytest.mark.machine(kernel="6.12")
@pytest.mark.also_on("newest")
def test_no_check_is_skipped_while_tasks_are_preempted_in_the_hooks(preemptible):
    with running_daemon() as daemon:
        rig = Rig(daemon)
        rig.install()
        assert rig.domain()[0]["level"] == "full"
        assert calls_that_get_through(rig) == 0
        listing = run("bpftool", "prog", "show", "name", "kw_run_watch", check=True).stdout
        assert "recursion_misses" not in listing

    # The control: a daemon that is misled attaches its checks in the ordinary way.
    with covered(MODE, b"none (voluntary) full\n"), running_daemon() as daemon:
        rig = Rig(daemon)
        rig.install()
        assert calls_that_get_through(rig) > 0


@pytest.mark.machine(kernel="6.1")
def test_an_unknown_mode_counts_as_the_worst():
    with covered(MODE, b""), running_daemon() as daemon:
        rig = Rig(daemon)
        rig.install()
        domain, status = rig.domain()
        assert open_guards(domain)["failed-hook"] == [*range(4, 23), 25]
        assert "this kernel can skip any hook" in status
