# SPDX-License-Identifier: Apache-2.0
"""The kernel interfaces that ignore protection keys are closed. Each control shows one open."""

import signal
from pathlib import Path

import pytest

from tests.guest.hooks.driver import MONITORED, NOBODY, results, results_in, waiting
from tests.support import run

AS_NOBODY = {"user": NOBODY, "group": NOBODY}
ROUTE = ("denial", "kernel-route")


@pytest.fixture(autouse=True)
def users_may_use_perf():
    setting = Path("/proc/sys/kernel/perf_event_paranoid")
    before = setting.read_text()
    setting.write_text("2")
    yield
    setting.write_text(before)


def debugging(pid):
    files = [f"mem=/proc/{pid}/mem", f"read=/proc/{pid}/syscall"]
    return files + [f"{call}={pid}" for call in ("vm-read", "vm-write", "perf", "ptrace")]


def test_a_process_has_no_route_to_its_own_memory(hooks, probe, control):
    actions = [
        "mem=/proc/self/mem",
        "mem=/proc/thread-self/mem",
        "read=/proc/self/syscall",
        "create=userfaultfd",
        "create=io_uring",
        "create=bpf",
        "perf",
        "set-mm",
    ]
    assert results(control, "canary", *actions) == ["ok"] + ["ok"] * len(actions)
    assert results(probe, "canary", *actions) == ["ok"] + ["EPERM"] * len(actions)
    assert hooks.verdicts() == [ROUTE] * len(actions)
    assert results(probe, "read=/proc/self/maps", "read=/proc/meminfo") == ["ok", "ok"]


def test_proc_mem_is_closed_under_another_name(probe, control, public_tmp):
    alias = public_tmp / "alias"
    alias.touch()
    for program, expected in ((control, "ok"), (probe, "EPERM")):
        with waiting(program, "canary", "wait", f"mem={alias}") as (pid, finish):
            run("mount", "--bind", f"/proc/{pid}/mem", alias, check=True)
            try:
                assert finish() == [expected]
            finally:
                run("umount", alias)


def test_process_vm_on_itself_is_killed_before_it_copies(hooks, probe, control, public_tmp):
    file = public_tmp / "copy"
    for program, status, copied in ((control, 0, b"\x5a"), (probe, -signal.SIGKILL, b"\0")):
        file.write_bytes(b"\0")
        result = run(program, "canary", f"vm-read-into={file}", env=MONITORED)
        assert (result.returncode, file.read_bytes()) == (status, copied)
    assert hooks.verdicts() == [("kill", "kernel-route")]


def test_the_same_user_cannot_debug_it_but_root_can(hooks, probe, control):
    with waiting(control, "canary", "wait", **AS_NOBODY) as (pid, _):
        assert results(control, *debugging(pid), **AS_NOBODY) == ["ok"] * 6
    with waiting(probe, "canary", "wait", **AS_NOBODY) as (pid, _):
        denied = ["EACCES", "EPERM", "EPERM", "EPERM", "EACCES", "EPERM"]
        assert results(control, *debugging(pid), **AS_NOBODY) == denied
        assert hooks.verdicts() == [ROUTE] * 6
        assert results(control, f"read=/proc/{pid}/smaps", **AS_NOBODY) == ["ok"]
        assert results(control, f"read=/proc/{pid}/smaps", *debugging(pid)) == ["ok"] * 7


def test_a_protected_process_cannot_debug_another_even_as_root(probe):
    with waiting(probe, "canary", "wait") as (pid, _):
        assert results(probe, *debugging(pid)) == ["EPERM"] * 6


def test_root_of_a_user_namespace_is_not_root(probe, control):
    for program, expected in ((control, "ok"), (probe, "EPERM")):
        with waiting("unshare", "-Ur", program, "canary", "wait", **AS_NOBODY) as (pid, _):
            inside = ("nsenter", f"--user=/proc/{pid}/ns/user", "--preserve-credentials")
            assert results(*inside, control, f"vm-read={pid}", **AS_NOBODY) == [expected]


def test_it_cannot_ask_its_parent_to_trace_it(probe, control):
    assert results(control, "fork", "ptrace", **AS_NOBODY) == ["ok"]
    assert results(probe, "fork", "ptrace", **AS_NOBODY) == ["EPERM"]


def test_only_root_can_start_it_under_a_tracer(probe, control):
    def grant_under_strace(program, **options):
        tracer = ("strace", "-qq", "-e", "trace=none")
        return results_in(run(*tracer, program, "grant", env=MONITORED, **options).stdout)

    assert grant_under_strace(control, **AS_NOBODY) == ["0"]
    assert grant_under_strace(probe, **AS_NOBODY) == []
    assert grant_under_strace(probe) == results(probe, "grant")
