# SPDX-License-Identifier: Apache-2.0
"""`protect` domains, on each back end. Every control is the same command without Keywall."""

import errno
import os
import signal

import pytest

from tests.e2e.protected import (
    SECRET,
    USER,
    assert_stopped,
    assert_unchanged,
    assert_unchanged_until_the_secret,
    threads_allowed,
    under,
)
from tests.support import TESTBIN, run

pytestmark = pytest.mark.both_places


@pytest.fixture
def protected(backend, tmp_path):
    def start(*command, rule=None, threads=False, library="libsubject.so", **options):
        domains = {
            "subject": {"protect": [str(TESTBIN / library)], **(rule or {})},
            "neighbour": {"protect": [str(TESTBIN / "libneighbour.so")]},
        }
        policy = threads_allowed(backend) if threads else None
        return under(tmp_path, backend, domains, *command, policy=policy, **options)

    return start


@pytest.mark.parametrize("place", ["heap", "data", "bss", "stack", "thread-stack"])
def test_no_access_stops_a_read(protected, place):
    threads = place == "thread-stack"
    assert_unchanged_until_the_secret(protected, USER, "read", place, threads=threads)


@pytest.mark.parametrize("place", ["heap", "data", "stack"])
def test_read_only_stops_a_write(protected, place):
    assert run(USER, "write", place).stdout == "written\n"
    assert_stopped(protected(USER, "write", place, rule={"outside": "read-only"}), "wrote")


def test_read_only_allows_a_read(protected):
    assert_unchanged(protected, USER, "read", "heap", rule={"outside": "read-only"})


def test_a_system_call_cannot_read_the_domain(protected):
    assert run(USER, "leak_by_syscall").stdout == "sent\n"
    result = protected(USER, "leak_by_syscall")
    assert result.stdout == os.strerror(errno.EFAULT) + "\n"
    assert "asked the kernel to read" in result.stderr


@pytest.mark.parametrize("program", ["subject-user", "subject-user-now"])
def test_every_way_of_binding_reaches_a_gate(protected, program):
    assert_unchanged(protected, TESTBIN / program, "bindings")


@pytest.mark.parametrize("library", ["libsubject.so", "libsubject_old.so"])
def test_dlopen_and_dlclose(protected, library):
    command = (TESTBIN / "subject-late", TESTBIN / library, 140)
    assert_unchanged_until_the_secret(protected, *command, library=library)


@pytest.mark.parametrize(
    "scenario",
    ["arguments", "stack_edge", "lifetime", "callback", "neighbour", "signal_semantics", "spawn"],
)
def test_the_program_sees_no_difference(protected, scenario):
    assert_unchanged(protected, USER, scenario)


def test_too_many_stack_arguments_are_a_fault_and_not_garbage(protected):
    result = protected(USER, "too_many_arguments")
    assert (result.returncode, result.stdout) == (-signal.SIGSEGV, "")
    assert 'over 4 KiB of stack arguments in domain "subject"' in result.stderr


def test_scratch_registers_are_cleared(protected):
    assert run(USER, "litter").stdout == "21 registers\n"
    assert protected(USER, "litter").stdout == "0 registers\n"


def test_one_domain_cannot_read_another(protected):
    assert_unchanged_until_the_secret(protected, USER, "neighbour_reads")


def test_longjmp_out_of_the_library_closes_the_domain(protected):
    assert_unchanged_until_the_secret(protected, USER, "jump")


def test_an_exception_out_of_the_library_closes_the_domain(protected):
    assert_unchanged_until_the_secret(protected, TESTBIN / "subject-throw")


def test_cancellation_inside_the_library_closes_the_domain(protected):
    assert_unchanged_until_the_secret(protected, USER, "cancel", threads=True)


def test_a_fork_keeps_the_domain_and_its_wall(protected):
    ending = "parent 2, inside 42\nsystem 3\n"
    assert run(USER, "fork").stdout == f"child 2\n{SECRET}\nchild's signal 0\n{ending}"
    assert protected(USER, "fork").stdout == f"child 2\nchild's signal 11\n{ending}"


def test_protection_survives_an_exec_with_no_environment(protected):
    assert run(USER, "exec_scrubbed").stdout == f"{SECRET}\nchild's signal 0\n"
    assert protected(USER, "exec_scrubbed").stdout == "child's signal 11\n"


def test_the_heap_keeps_its_blocks_apart(protected):
    assert protected(USER, "churn", 5000).stdout == "0\n"


def test_max_size_bounds_the_heap(protected):
    assert run(USER, "fill").stdout == "64\n"
    assert protected(USER, "fill", rule={"max-size": "8MiB"}).stdout == "7\n"


def test_a_double_free_ends_the_process(protected):
    result = protected(USER, "free_twice")
    assert result.returncode == -signal.SIGABRT
    assert "a block that is not allocated" in result.stderr


def test_a_handler_sees_no_register_of_the_domain(protected):
    assert run(USER, "signal_inside").stdout == "intact 1, handler saw 2\n"
    assert protected(USER, "signal_inside").stdout == "intact 1, handler saw 0\n"


def test_a_handler_runs_outside_the_domain_that_it_interrupts(protected):
    assert_unchanged_until_the_secret(protected, USER, "signal_inside", "heap")


def test_a_child_forked_in_a_handler_returns_into_the_domain(protected):
    result = protected(USER, "fork_in_a_second_threads_handler", threads=True)
    assert result.stdout == "intact 1, and in the child 1\n"


@pytest.mark.parametrize("threads", [0, 8])
def test_calls_under_timer_signals_and_forks(protected, threads):
    assert_unchanged(protected, USER, "storm", threads, threads=bool(threads))


@pytest.mark.parametrize("scenario", ["own_segv_handler", "read_with_signals_blocked"])
def test_the_program_cannot_swallow_a_violation(protected, scenario):
    assert_unchanged_until_the_secret(protected, USER, scenario)


def test_an_ordinary_crash_is_not_called_a_violation(protected):
    result = protected(USER, "crash")
    assert (result.returncode, result.stderr) == (-signal.SIGSEGV, "")


def test_a_thread_key_destructor_runs_inside(protected):
    assert_unchanged(protected, USER, "thread", threads=True)


def test_more_threads_than_the_limit_may_come_and_go(protected):
    assert_unchanged(protected, USER, "short_threads", 4200, threads=True)


def test_an_address_space_limit_is_no_obstacle(protected):
    command = ("prlimit", f"--as={400 << 20}", USER, "churn", 500)
    assert protected(*command).stdout == "0\n"


def test_a_library_without_relro_is_refused(protected):
    library = "libsubject_norelro.so"
    result = protected(TESTBIN / "subject-late", TESTBIN / library, 1, library=library)
    assert (result.returncode, result.stdout) == (125, "")
    assert "link it with -z relro" in result.stderr
