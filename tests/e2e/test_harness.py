# SPDX-License-Identifier: Apache-2.0
"""The harness itself: nothing passes unless it ran to its end and left the kernel quiet."""

import os

import pytest

from tests.guest.harness import kernels
from tests.guest.harness.kernel_log import warnings_in
from tests.guest.harness.machine import Machine
from tests.support import PYTHON, ROOT, TESTBIN, run
from tests.tools.suite import plan, run_all
from tests.tools.verdicts import Batch, run_batch

MISBEHAVING = "tests/tools/samples/misbehaving.py"
PLACED = "tests/tools/samples/placed.py"


def batch(machine, *names, timeout=120):
    return Batch(machine, {f"{MISBEHAVING}::test_{name}": timeout for name in names})


def verdicts(machine, *names, **options):
    results = run_batch(batch(machine, *names, **options))
    return {verdict.name.partition("::test_")[2]: verdict for verdict in results}


def assert_failed(verdict, reason):
    assert verdict.outcome == "failed"
    assert reason in verdict.detail


def test_each_way_of_going_wrong_fails_and_the_rest_still_run():
    names = ["passes", "fails", "fails_in_teardown", "sleeps", "prints_a_pass_and_exits"]
    got = verdicts(None, *names, "comes_last")
    assert_failed(got["fails"], "the sample's own message")
    assert_failed(got["fails_in_teardown"], "the teardown's own message")
    assert_failed(got["sleeps"], "hung for 1 s")
    assert_failed(got["prints_a_pass_and_exits"], "no verdict")
    assert got["passes"].outcome == got["comes_last"].outcome == "passed"


def test_a_test_that_never_starts_fails():
    assert_failed(verdicts(None, "passes", "is_not_there")["is_not_there"], "no verdict")


@pytest.mark.parametrize(("ci", "outcome"), [("", "skipped"), ("true", "failed")])
def test_a_skip_fails_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    assert verdicts(None, "skips")["skips"].outcome == outcome


def test_the_last_line_counts_and_an_empty_run_fails(capsys):
    assert not run_all([batch(None, "passes", "fails", "comes_last")], None, False, 1)
    assert capsys.readouterr().out.splitlines()[-1] == "2 passed, 1 failed"
    assert not run_all([], None, False, 1)


@pytest.mark.timeout(900)
def test_in_a_guest_hangs_warnings_and_panics_fail():
    names = ["warns", "warns_as_declared", "warns_otherwise", "panics"]
    tests = batch(Machine(), *names)
    tests.timeouts |= batch(Machine(), "hangs", timeout=1).timeouts
    got = {verdict.name.partition("::test_")[2]: verdict for verdict in run_batch(tests)}
    assert_failed(got["hangs"], "hung: silent")
    assert_failed(got["warns"], "the kernel warned")
    assert got["warns_as_declared"].outcome == "passed"
    assert_failed(got["warns_otherwise"], "sample_function")
    assert_failed(got["panics"], "no verdict")
    assert "Kernel panic" in got["panics"].detail


@pytest.mark.parametrize(
    "line",
    [
        "WARNING: CPU: 1 PID: 93 at arch/x86/mm/fault.c:1163 do_kern_addr_fault+0x5c/0x70",
        "WARNING: mm/gup.c:88 at try_grab_folio+0x5c/0x70, CPU#1: python3/93",
        "[    4.102938] BUG: unable to handle page fault for address: ffffffffc0001000",
        "Oops: Oops: 0003 [#1] PREEMPT SMP NOPTI",
        "general protection fault, maybe for address 0x0: 0000 [#1] PREEMPT SMP NOPTI",
        "rcu: INFO: rcu_preempt self-detected stall on CPU",
        "watchdog: BUG: soft lockup - CPU#0 stuck for 22s!",
    ],
)
def test_kernel_reports_are_told_from_chatter(line):
    chatter = [
        "traps: python3[81] general protection fault ip:401000",
        "python3[81]: segfault at 0",
    ]
    assert warnings_in([*chatter, line]) == [line]


def test_markers_group_tests_into_boots():
    places = {
        each.place: [name.partition("::")[2] for name in each.timeouts] for each in plan([PLACED])
    }
    assert len(kernels.SERIES) == len(kernels.OTHERS) == 2
    for name in kernels.SERIES:
        assert places.pop(name) == ["test_everywhere[pku]", "test_chosen"]
    for name in kernels.OTHERS:
        assert places.pop(name) == ["test_chosen"]
    assert places.pop("6.1 pku=off pti=on") == ["test_on_a_variant"]
    host = places.pop("host")
    assert "test_everywhere[mprotect]" in host and "test_long" not in host
    assert not places
    long = {each.place: each.timeouts for each in plan([PLACED, "--long"])}
    assert f"{PLACED}::test_long" in long["host"]
    assert long["newest"] == long["6.12-cloud"] == long["6.12"]


def test_guest_tests_refuse_the_host():
    result = run(PYTHON, "-m", "pytest", ROOT / "tests/guest/test_machine.py", "-k", "loopback")
    assert result.returncode == 1
    assert "use ./dev test" in result.stdout


@pytest.mark.timeout(900)
def test_a_guest_command_gets_its_machine_and_leaves_the_host_alone(tmp_path):
    (tmp_path / "note").write_text("from the host\n")
    script = f"""cat note; echo changed > note; {TESTBIN}/counted-loop; grep -cw ospke /proc/cpuinfo
        grep -o pti=on /proc/cmdline >&2; exit 7"""
    machine = ["--kernel=6.1", "--cpu=pku=off", "--cmdline=pti=on", "--count-instructions"]
    result = run(ROOT / "dev", "guest", *machine, script, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (7, "pti=on\n")
    assert result.stdout.splitlines() == ["from the host", "30000", "0"]
    assert (tmp_path / "note").read_text() == "from the host\n"
    assert os.listdir(tmp_path) == ["note"]
