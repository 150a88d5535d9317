# SPDX-License-Identifier: Apache-2.0
"""Only the monitor makes memory executable, and only from bytes that can't change."""

import os

import pytest

from tests.guest.hooks.driver import GRANT, NOBODY, WRITABLE, results, waiting

NEVER = {
    "map-anonymous=rwx": "writable-code",
    "map-anonymous=rx": "unvetted-code",
    "map-library=rwx": "writable-code",
    "map-shared=rx": "unvetted-code",
    "map-file=/dev/zero": "unvetted-code",
    "map-memfd=open": "unvetted-code",
    "protect-anonymous=rwx": "writable-code",
    "protect-anonymous=rx": "unvetted-code",
    "protect-with-key=rx": "unvetted-code",
    "protect-library=written": "unvetted-code",
    "shmat=rwx": "writable-code",
    "shmat=rx": "unvetted-code",
    "imply-exec=mmap": "writable-code",
}
MONITOR_ONLY = ["map-library=rx", "map-memfd=sealed", "protect-library=clean"]
EVERY_WAY = [*NEVER, *MONITOR_ONLY, "imply-exec=brk"]


@pytest.mark.parametrize("place", ["leave", "enter", "thread", "fork"])
def test_writable_anonymous_and_shared_code_is_denied_to_all(hooks, probe, place):
    assert results(probe, place, *NEVER) == ["EACCES"] * len(NEVER)
    assert hooks.verdicts() == [("denial", cause) for cause in NEVER.values()]


def test_read_implies_exec_gives_no_executable_heap(hooks, probe):
    assert results(probe, "imply-exec=brk") == ["ENOMEM"]
    assert hooks.verdicts() == [("denial", "writable-code")]


def test_the_witness_decides_who_maps_code(hooks, probe):
    outside, inside = ["EACCES"] * len(MONITOR_ONLY), ["ok"] * len(MONITOR_ONLY)
    actions = (*MONITOR_ONLY, "enter", *MONITOR_ONLY, "leave", *MONITOR_ONLY)
    assert results(probe, *actions) == outside + inside + outside
    assert [event.detail for event in hooks.events()] == [
        "libm.so.6",
        "memfd:code",
        "libm.so.6",
    ] * 2


def test_code_comes_only_from_files_that_root_alone_can_write(probe, copy_probe):
    safe, foreign, open_to_all = (copy_probe(name) for name in "abc")
    os.chown(foreign, NOBODY, NOBODY)
    open_to_all.chmod(0o666)
    actions = [f"map-file={path}" for path in (safe, foreign, open_to_all)]
    assert results(probe, "enter", *actions) == ["ok", "EACCES", "EACCES"]


def test_other_processes_are_untouched(hooks, probe, control):
    assert results(control, *EVERY_WAY) == ["ok"] * len(EVERY_WAY)
    assert hooks.events() == []


def test_unsafe_writable_code_lifts_it_all(hooks, probe):
    hooks.match(probe, flags=WRITABLE)
    assert results(probe, "grant", *EVERY_WAY) == [str(GRANT)] + ["ok"] * len(EVERY_WAY)
    assert hooks.events() == []


def test_enrolling_again_needs_the_witness_and_cannot_move_it(probe):
    actions = ("enrol=b", "enter", "enrol-open-witness=b", "leave", "map-library=rx")
    assert results(probe, *actions) == ["EPERM", "ok", "EACCES"]


def test_a_bad_enrolment_leaves_the_last_in_place(hooks, probe):
    actions = ("enter", "enrol=b", "wait", "enrol-other-grant=c", "enrol-unmapped")
    with waiting(probe, *actions) as (_, finish):
        assert finish() == ["EPERM", "EFAULT"]
    with waiting(probe, *actions[:2], *actions[3:], "wait") as (pid, _):
        assert hooks.processes() == {pid: (0, GRANT, "b")}


def test_the_kernel_says_whose_event_it_is(hooks, probe, control):
    assert results(control, "events=1", "enrol=a") == ["EINVAL", "EINVAL"]
    with waiting(probe, "thread", "events=1", "wait", user=NOBODY) as (pid, _):
        assert hooks.events() == [(pid, NOBODY, GRANT, "fault", "write", "from the probe")]
