# SPDX-License-Identifier: Apache-2.0
"""Each guard of docs/security.md against a confined library, under the hooks.

An attempt's control is the same program without Keywall, where it gets through.
"""

import json
import os
import shutil
import subprocess
import tempfile

import pytest

from tests.guest.hostile.rig import FAILS, LENT, PROFILE, USER, domain, write_profile
from tests.support import MONITOR, TESTBIN, background, keywall, run

pytestmark = [pytest.mark.machine(kernel="6.12"), pytest.mark.also_on("newest")]

ATTEMPTS = {
    "memory": ["read", "write", "other_domain", "over_read", "read_by_the_kernel"],
    "leftovers": ["registers", "padding", "flags_left_behind"],
    "system calls": [
        *("system_call", "system_call_32", "programs_libc", "system_calls_under_signals"),
        *("pose_as_the_loader", "change_a_mode_as_the_loader", "close_a_descriptor_in_use"),
    ],
    "the monitor's sites": ["monitors_key_switches"],
    "mappings": ["new_code", "unmap_itself"],
    "thread pointer": ["fs_base", "open_the_gap"],
    "signals": ["handler", "forged_frame"],
    "threads": ["thread", "race_on_a_buffer", "race_on_a_result"],
    "results": [
        *("result_points_to_the_program", "result_too_large", "cursor_too_far"),
        "plants_a_function",
    ],
    "callbacks": [
        *("callback_of_another", "callback_context", "callback_argument"),
        "callback_within_a_callback",
    ],
    "control flow": ["call_the_program", "return_to_the_program"],
    "loading": ["constructor", "resolver"],
}
OTHERS = {
    "subject": {"protect": [str(TESTBIN / "libsubject.so")], "outside": "read-only"},
    **domain(LENT, "hostile-constructor"),
    **domain(LENT, "hostile-resolver"),
}
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


class Rig:
    def __init__(self, daemon):
        self.daemon = daemon
        self.program = shutil.copy(USER, daemon.policies.parent / "hostile-user")
        self.command = [*NOBODY, "env", f"LD_AUDIT={MONITOR}", self.program]
        self.installed = None

    def install(self, domains, profile=PROFILE):
        if self.installed != (domains, profile):
            write_profile(self.daemon.policies, profile)
            policy = {"version": 1, "match": {"programs": [str(self.program)]}, "domains": domains}
            self.daemon.install(json.dumps(policy))
        self.installed = (domains, profile)

    def run(self, *command):
        with tempfile.TemporaryDirectory(dir=self.daemon.policies.parent) as place:
            os.chmod(place, 0o777)
            return run(*command, cwd=place, errors="replace")

    def standing(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with background(*self.command, "wait", **pipes) as process:
            assert process.stdout.readline() == "held\n"
            (found,) = self.daemon.processes()
            (hostile,) = (one for one in found["domains"] if one["name"] == "hostile")
            causes = [guards["cause"] for guards in hostile["open_guards"]]
            return hostile["level"], causes, keywall("status", check=True).stdout


@pytest.fixture(scope="module")
def rig(module_daemon):
    return Rig(module_daemon)


@pytest.mark.timeout(600)
@pytest.mark.parametrize("attempt", [one for row in ATTEMPTS.values() for one in row])
def test_it_is_held_and_the_program_goes_on(rig, attempt):
    rig.install({**domain(FAILS), **OTHERS})
    assert rig.run(*NOBODY, USER, attempt).stdout == "reached\n"
    result = rig.run(*rig.command, attempt)
    assert (result.returncode, result.stdout) == (0, "held\n"), result.stderr


def test_status_calls_that_full(rig):
    rig.install({**domain(FAILS), **OTHERS})
    assert rig.standing()[:2] == ("full", [])


def test_a_changed_thread_pointer_ends_the_process(rig):
    rig.install({**domain(FAILS), **OTHERS})
    result = rig.run(*rig.command, "monitors_fs_switch")
    assert (result.returncode < 0, result.stdout) == (True, "")
    assert "misused a gate" in result.stderr


@pytest.mark.timeout(600)
def test_the_monitors_system_calls_are_closed_only_where_status_says_so(rig):
    rig.install({**domain(FAILS), **OTHERS})
    assert rig.run(*rig.command, "monitors_system_calls").stdout == "held\n"
    rig.install({**domain(LENT), **domain({}, "hostile-constructor")})
    assert rig.standing()[:2] == ("basic", ["neighbour"])
    assert rig.run(*rig.command, "monitors_system_calls").stdout == "reached\n"


@pytest.mark.parametrize(
    ("keys", "profile", "cause", "words", "attempt"),
    [
        ({}, PROFILE, "reads-program", "set reads: lent", "read"),
        ({**LENT, "allow-syscalls": ["files"]}, PROFILE, "interface", ": allow-sys", "system_call"),
        (
            LENT,
            PROFILE.replace("value: u64, returns: string", "value: u64, returns: _"),
            "interface",
            ": hostile_text",
            "result_points_to_the_program",
        ),
    ],
    ids=["reads-program", "allow-syscalls", "unchecked-result"],
)
def test_where_status_says_basic_an_attempt_gets_through(rig, keys, profile, cause, words, attempt):
    rig.install(domain(keys), profile)
    level, causes, text = rig.standing()
    assert (level, causes[0]) == ("basic", cause)
    assert words in text
    assert rig.run(*rig.command, attempt).stdout == "reached\n"
