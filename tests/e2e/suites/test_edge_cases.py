# SPDX-License-Identifier: Apache-2.0
"""At the edges of libc and the kernel, a protected program sees what a native one does."""

import re
import signal

import pytest

from tests.e2e.protected import threads_allowed, under
from tests.support import TESTBIN, run

PROGRAM = TESTBIN / "edge-cases"
DOMAINS = {"z": {"protect": ["libz.so.1"]}}
CAUGHT = "caught signal 11 with code 128"


@pytest.fixture
def protected(tmp_path, backend):
    policy = threads_allowed(backend)
    return lambda *words: under(tmp_path, backend, DOMAINS, PROGRAM, *words, policy=policy)


@pytest.fixture
def alike(protected, tmp_path):
    """Runs a scenario both ways, and returns the outcome that they share."""

    def compare(*words):
        native, result = run(PROGRAM, *words, cwd=tmp_path), protected(*words)
        assert result.stdout.splitlines() == native.stdout.splitlines()
        assert (result.returncode, result.stderr) == (native.returncode, native.stderr)
        return native

    return compare


@pytest.mark.parametrize(
    ("scenario", "sign"),
    [
        ("bad_signal_pointers", "EFAULT"),
        ("bad_signal_values", "EINVAL"),
        ("bad_process_arguments", "EFAULT"),
        ("signal_at_the_end_of_the_stack", CAUGHT),
        ("altstack_set_in_a_handler", "size 65536"),
    ],
)
def test_a_scenario_ends_as_it_does_natively(alike, scenario, sign):
    result = alike(scenario)
    assert result.returncode == 0
    assert sign in result.stdout


@pytest.mark.both_places
@pytest.mark.parametrize(
    ("scenario", "line"),
    [
        ("signals_back_to_back", "2000 signals, 0 bytes deeper"),
        ("state_after_a_handler", "kept 7 7 7 1 1 1, changed 8 8, blocked 0 1"),
        ("handler_under_a_filter", "2000 signals"),
    ],
)
def test_a_handler_returns_as_it_does_natively(alike, scenario, line):
    assert alike(scenario).stdout == f"{line}\n"


def test_a_frame_on_a_closed_stack_raises_a_sigsegv_that_can_be_caught(alike):
    assert CAUGHT in alike("closed_altstack", "caught").stdout


def test_a_frame_too_large_for_the_stack_ends_as_it_does_natively(alike):
    """Where one frame fits, the second overflows, and leaves no room for SIGSEGV's either."""
    result = alike("small_altstack", "caught")
    assert CAUGHT in result.stdout or result.returncode == -signal.SIGSEGV


@pytest.mark.parametrize("scenario", ["small_altstack", "closed_altstack"])
@pytest.mark.parametrize("segv", ["default", "blocked", "same-stack"])
def test_a_frame_without_room_is_fatal_if_sigsegv_cannot_be_caught(alike, scenario, segv):
    result = alike(scenario, segv)
    assert (result.returncode, result.stdout) == (-signal.SIGSEGV, "raising\n")


@pytest.mark.parametrize("count", [0, 250, 260, 40000])
def test_a_spawned_child_gets_an_environment_of_any_size(alike, count):
    assert alike("spawn_with_variables", count).stdout == f"{count} variables\n"


@pytest.mark.both_places
@pytest.mark.parametrize(
    ("scenario", "sign"),
    [("actions", "9 /dev/zero"), ("attributes", "leads 1 1"), ("search", "ENOEXEC")],
)
def test_a_spawned_child_gets_what_it_does_natively(alike, scenario, sign):
    result = alike(f"spawn_{scenario}")
    assert result.returncode == 0 and sign in result.stdout


def test_a_spawn_copies_no_memory(alike):
    assert alike("spawn_leaves_memory_alone", "but-fork").stdout.endswith("\ncopied\n")
    assert alike("spawn_leaves_memory_alone").stdout.endswith("\nnot copied\n")


def test_modify_ldt_is_left_alone_without_the_hooks(alike):
    assert alike("read_ldt").returncode == 0


def test_syscall_user_dispatch_is_refused_with_the_reason(protected):
    assert run(PROGRAM, "user_dispatch").stdout == "dispatched\n"
    result = protected("user_dispatch")
    assert (result.returncode, result.stdout) == (0, "EINVAL\n")
    assert re.fullmatch(r"keywall: \S+ was refused Syscall User Dispatch, .*\n", result.stderr)
