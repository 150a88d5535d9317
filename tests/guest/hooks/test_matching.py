# SPDX-License-Identifier: Apache-2.0
"""Which execs come under a grant, and that none of those runs without the monitor."""

import os
import shutil
import signal
import struct
from pathlib import Path

import pytest

from tests.guest.hooks.driver import (
    AUDIT,
    GRANT,
    INHERIT,
    MONITORED,
    NOBODY,
    STAND_IN,
    WRITABLE,
    Policy,
    results,
    waiting,
)
from tests.support import run

LOADER = "/lib64/ld-linux-x86-64.so.2"
MATCHED, UNMATCHED = [str(GRANT)], ["0"]


def is_refused(*command, **options):
    result = run(*command, "grant", **options)
    return result.returncode != 0 and result.stdout == ""


def test_a_program_started_bare_is_refused_with_one_event(hooks, probe, control):
    assert is_refused(probe, user=NOBODY)
    assert [event[1:5] for event in hooks.events()] == [(NOBODY, GRANT, "denial", "no-monitor")]
    assert results(probe, "grant") == MATCHED
    assert results(control, "grant", env={}) == UNMATCHED
    assert results(control, "grant") == UNMATCHED
    assert hooks.events() == []


def test_only_the_monitors_own_file_counts(probe, public_tmp):
    copy = shutil.copy(STAND_IN, public_tmp)
    assert is_refused(probe, env={"LD_AUDIT": copy})

    script = f'mount --bind {copy} {STAND_IN} && LD_AUDIT={STAND_IN} exec "$@"'
    with_copy_mounted = ("unshare", "--mount", "sh", "-c", script, "-", probe)
    assert results(*with_copy_mounted, "grant") == MATCHED
    os.chown(copy, NOBODY, NOBODY)
    assert is_refused(*with_copy_mounted)


def test_symlinks_relative_paths_and_descriptors_resolve(probe, control, public_tmp):
    (public_tmp / "link").symlink_to(probe)
    assert results(public_tmp / "link", "grant") == MATCHED
    assert results("./probe", "grant", cwd=public_tmp) == MATCHED
    with open(probe) as file:
        fd = file.fileno()
        assert results(control, f"exec=/proc/self/fd/{fd}", "grant", pass_fds=[fd]) == MATCHED


def test_the_longest_path_matches_even_once_deleted(hooks, copy_probe, public_tmp):
    path = copy_probe("p" * (254 - len(str(public_tmp))))
    hooks.match(path)
    assert results(copy_probe(path.name + "q"), "grant") == UNMATCHED
    with open(path) as file:
        path.unlink()
        assert results(f"/proc/{os.getpid()}/fd/{file.fileno()}", "grant") == MATCHED


@pytest.mark.parametrize("change", ["replace", "rename"])
def test_protection_follows_a_program_that_re_executes(probe, control, change):
    with waiting(probe, "wait", "exec=/proc/self/exe", "grant") as (_, finish):
        if change == "replace":
            control.rename(probe)
        else:
            probe.rename(control)
        assert finish() == MATCHED


def test_threads_and_forks_inherit_and_children_are_released(probe, control):
    assert results(probe, "thread", "grant", "fork", "grant") == MATCHED * 2
    released = ("fork", f"exec={control}", "grant", "map-anonymous=rwx")
    assert results(probe, *released) == ["0", "ok"]
    assert results(probe, "thread", f"exec={probe}", "grant") == MATCHED


def test_children_can_inherit_and_get_the_policys_present_grant(hooks, probe, control):
    hooks.match(probe, flags=INHERIT)
    child = f"exec={control}"
    with waiting(probe, "fork", child, "wait", "grant", child, "grant") as (_, finish):
        hooks.apply(Policy([probe], INHERIT, grant=7))
        assert finish() == [str(GRANT), "7"]


def test_a_failed_exec_changes_nothing(probe, control):
    control.write_text("not a program")
    actions = (f"exec={control}", "grant", "map-anonymous=rwx")
    assert results(probe, *actions) == ["ENOEXEC", str(GRANT), "EACCES"]


@pytest.mark.parametrize("launcher", ["", "/usr/bin/env "])
def test_a_script_matches_by_its_own_path(hooks, control, public_tmp, launcher):
    script, other = public_tmp / "script", public_tmp / "other"
    for path in (script, other):
        path.write_text(f"#!{launcher}{control}\n")
        path.chmod(0o755)
    hooks.match(script)
    assert is_refused(script)
    assert results(script, "grant", "fork", f"exec={control}", "grant")[1:] == [str(GRANT), "0"]
    assert results(other, "grant", env={})[1:] == UNMATCHED
    hooks.match(control)
    assert results(other, "grant")[1:] == MATCHED


@pytest.mark.parametrize(
    ("cgroup", "expected"),
    [
        ("system.slice/billing.service", MATCHED),
        ("a.slice/a-b.slice/billing.service/worker", MATCHED),
        ("system.slice/_billing.service", MATCHED),
        ("system.slice/other.service", UNMATCHED),
        ("user.slice/user@1000.service/billing.service", UNMATCHED),
    ],
)
def test_a_unit_is_the_first_cgroup_below_the_slices(hooks, probe, control, cgroup, expected):
    directory = Path("/sys/fs/cgroup", cgroup)
    directory.mkdir(parents=True, exist_ok=True)

    def grant_in_unit(program):
        procs = directory / "cgroup.procs"
        return results(program, "grant", preexec_fn=lambda: procs.write_text("0"))

    hooks.match(probe, "billing.service")
    assert (grant_in_unit(probe), grant_in_unit(control)) == (expected, UNMATCHED)
    hooks.match("billing.service")
    assert grant_in_unit(control) == expected


@pytest.mark.parametrize(
    ("source", "cause"),
    [("hook_probe_static", "no-monitor"), ("hook_probe_execstack", "writable-code")],
)
def test_static_programs_and_executable_stacks_are_killed(hooks, copy_probe, source, cause):
    path = copy_probe("probe", source)
    assert results(path, "grant") == UNMATCHED
    hooks.match(path)
    result = run(path, "grant", env=MONITORED)
    assert (result.returncode, result.stdout) == (-signal.SIGKILL, "")
    assert hooks.verdicts() == [("kill", cause)]


def test_a_writable_code_segment_is_killed(hooks, probe, control):
    image = bytearray(probe.read_bytes())
    # A program header starts with its type and flags: make the read-write PT_LOAD executable.
    struct.pack_into("<II", image, image.index(struct.pack("<II", 1, 6), 64), 1, 7)
    for path in (probe, control):
        path.write_bytes(image)
    assert results(control, "grant") == UNMATCHED
    assert run(probe, "grant", env=MONITORED).returncode == -signal.SIGKILL
    assert [event.detail for event in hooks.events()] == ["a writable code segment"]


def test_writable_code_allows_an_executable_stack_but_no_bare_start(hooks, copy_probe):
    path = copy_probe("probe", "hook_probe_execstack")
    hooks.match(path, flags=WRITABLE)
    assert results(path, "grant") == MATCHED
    assert is_refused(path)


@pytest.mark.parametrize("mode", [0o4755, 0o2755], ids=["uid", "gid"])
def test_a_set_id_program_is_refused(hooks, probe, control, mode):
    for path in (probe, control):
        path.chmod(mode)
    assert results(control, "grant", user=NOBODY) == UNMATCHED
    with pytest.raises(PermissionError):
        run(probe, env=MONITORED, user=NOBODY)
    assert hooks.verdicts() == [("denial", "no-monitor")]


def test_the_loader_lists_a_matching_program_but_will_not_run_it(hooks, probe, control):
    assert "libc.so.6" in run("ldd", probe, check=True).stdout
    assert results(LOADER, control, "grant") == UNMATCHED
    assert hooks.events() == []
    assert is_refused(LOADER, probe, env=MONITORED)
    assert hooks.verdicts() == [("denial", "no-monitor")]


def test_audit_mode_reports_each_cause_once_and_carries_on(hooks, probe):
    hooks.match(probe, flags=AUDIT)
    assert results(probe, "grant", env={}) == MATCHED
    assert hooks.verdicts() == [("audit", "no-monitor")]
    assert results(probe, "map-anonymous=rwx", "map-anonymous=rwx") == ["ok", "ok"]
    assert hooks.verdicts() == [("audit", "writable-code")]
