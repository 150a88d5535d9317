# SPDX-License-Identifier: Apache-2.0
"""The kernel holds the state, so the daemon can die, restart and reload at any moment."""

import re
import subprocess

import pytest

from tests.guest.hooks.driver import GRANT, MONITORED, NOBODY, Policy, results, waiting
from tests.guest.system import attached_hooks
from tests.support import TESTBIN, background, run, wait_for


def grants_during(work, probe):
    """The grants that a stream of execs got while the work was done."""
    loop = f"until [ -e {probe}.stop ]; do {probe} grant || echo failed; done; {probe} grant"
    with background("sh", "-c", loop, env=MONITORED, stdout=subprocess.PIPE) as stream:
        first = stream.stdout.readline()
        work()
        probe.with_suffix(".stop").touch()
        return set((first + stream.stdout.read()).splitlines())


def test_everything_outlives_the_daemon_and_passes_to_the_next(hooks, probe):
    with waiting(probe, "wait", "map-anonymous=rx", user=NOBODY) as (pid, finish):
        hooks.kill()
        try:
            assert run(probe).returncode != 0
        finally:
            assert grants_during(hooks.start, probe) == {f"grant {GRANT}"}
        assert hooks.processes() == {pid: (NOBODY, GRANT, "a")}
        assert finish() == ["EACCES"]
    assert hooks.verdicts() == [("denial", "no-monitor"), ("denial", "unvetted-code")]
    wait_for(lambda: attached_hooks() == 1, "the old hooks to go")


def test_a_second_daemon_is_refused(hooks):
    assert "another keywalld" in run(TESTBIN / "hook_driver").stdout


def test_processes_are_listed_once_with_their_latest_enrolment(hooks, probe, control):
    actions = ("fork", "thread", "enter", "enrol=b", "wait")
    with waiting(control, "wait"), waiting(probe, *actions) as (child, finish):
        listed = hooks.processes()
        assert listed.pop(child) == (0, GRANT, "b")
        assert list(listed.values()) == [(0, GRANT, "a")]
        finish()
    with waiting(probe, "enter", "enrol=c", "fork", "wait") as (child, finish):
        assert hooks.processes()[child] == (0, GRANT, "c")
        finish()
    assert hooks.processes() == {}


def test_each_exec_sees_the_old_policies_or_the_new(hooks, probe):
    others = [Policy([f"/opt/{i}"], grant=i, name=f"p{i}") for i in range(2, 10_001)]

    def reload():
        hooks.apply(*others, Policy([probe], grant=1))
        assert results(probe, "grant") == ["1"]
        for _ in range(10):
            hooks.match(probe)
            hooks.apply(Policy([probe], grant=1))

    assert grants_during(reload, probe) == {"grant 1", f"grant {GRANT}"}


def test_a_refused_set_leaves_the_old_one(hooks, probe):
    with pytest.raises(RuntimeError, match="longer than the 255 bytes"):
        hooks.match("/" + "x" * 255)
    assert results(probe, "grant") == [str(GRANT)]


def test_a_full_buffer_loses_counted_events_and_no_verdict(hooks, probe):
    before = hooks.lost()
    assert results(probe, "events=4000", "map-anonymous=rwx") == ["ok", "EACCES"]
    lost = hooks.lost() - before
    assert lost > 0
    assert len(hooks.events()) + lost == 4001


@pytest.mark.machine(kernel="6.12", cmdline="lsm=landlock,yama")
def test_without_bpf_in_the_lsm_list_starting_fails_with_the_remedy():
    result = run(TESTBIN / "hook_driver")
    assert result.returncode == 1
    assert re.search(r"boot it with lsm=\S*landlock,yama\S*,bpf$", result.stdout)
    wait_for(lambda: not attached_hooks(), "the hooks to go")
