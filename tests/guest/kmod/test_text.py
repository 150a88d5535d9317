# SPDX-License-Identifier: Apache-2.0
"""Execute-only text, and the kernel's own reasons to read it."""

import os
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import pytest

from tests.guest.kmod.device import AUDIT, AUDITED, EXECUTE_ONLY, TEXT_PKEY, Rule, policy
from tests.guest.kmod.modules import (
    MARKS,
    access,
    entitled,
    kernel_symbol,
    keyed_pages,
    subject_address,
)
from tests.support import TESTBIN, run

pytestmark = MARKS

TRACING = Path("/sys/kernel/tracing")
VMLINUX = [Rule(EXECUTE_ONLY)]


@contextmanager
def setting(path, value, afterwards):
    path.write_text(value)
    try:
        yield
    finally:
        path.write_text(afterwards)


def start_a_trace():
    """Any oops earlier in this boot has switched tracing off."""
    (TRACING / "trace").write_text("")
    (TRACING / "tracing_on").write_text("1")


def trace_of_getppid():
    start_a_trace()
    os.getppid()
    return (TRACING / "trace").read_text()


@pytest.fixture
def execute_only(device):
    """Also checks that the test's work was no violation."""
    device.apply(policy(rules=VMLINUX))
    yield
    assert device.events() == []


@pytest.mark.parametrize("module", [b"", b"keywall_subject"])
def test_a_stray_read_of_text_is_stopped(device, selftest, subject, module):
    address = subject_address("text_address") if module else kernel_symbol("__x64_sys_getppid")
    ways = list(product(("process", "interrupt"), ("address", "alias")))
    code = entitled("read", address)
    assert code != 0
    for context, route in ways:
        assert access("read", address, 0, context, route) == (False, code)

    device.apply(policy(rules=[Rule(EXECUTE_ONLY, 0, module)]))
    for context, route in ways:
        assert access("read", address, 0, context, route) == (context == "process", 0)
        assert [event.region for event in device.events()] == [b"execute-only"]
    assert access("probe", address) == (False, 0)
    assert os.getppid() > 0
    assert (subject / "note").read_text().startswith("first note")
    assert keyed_pages() >= 2 * device.state().keys[TEXT_PKEY].pages > 0

    device.lift()
    assert entitled("read", address) == code
    assert keyed_pages() == 0


def test_audit_reports_a_read_and_lets_it_through(device, selftest):
    address = kernel_symbol("__x64_sys_getppid")
    code = entitled("read", address)
    device.apply(policy(rules=VMLINUX, flags=AUDIT))
    assert access("read", address) == (False, code)
    (event,) = device.events()
    assert event.outcome == AUDITED
    assert b"_sys_getppid+0x0/" in event.object


def test_static_keys_and_static_calls_work(device, execute_only):
    with setting(TRACING / "events/syscalls/sys_enter_getppid/enable", "1", "0"):
        assert "sys_getppid" in trace_of_getppid()
    with setting(Path("/proc/sys/kernel/sched_schedstats"), "1", "0"):
        assert "wait_sum" in Path("/proc/self/sched").read_text()
    assert device.state().keys[TEXT_PKEY].permitted > 0


@pytest.mark.parametrize("tracer", ["function", "function_graph"])
def test_ftrace_works(execute_only, tracer):
    functions = "__task_pid_nr_ns bad_area_nosemaphore"
    with (
        setting(TRACING / "set_ftrace_filter", functions, ""),
        setting(TRACING / "current_tracer", tracer, "nop"),
    ):
        assert "__task_pid_nr_ns" in trace_of_getppid()


def test_kprobes_work(execute_only):
    probes = "p:kw/entry __task_pid_nr_ns\nr:kw/exit __task_pid_nr_ns\np:kw/body __task_pid_nr_ns+"
    # The first instruction after the call to ftrace, which ENDBR precedes on 6.12.
    probes += "5" if os.uname().release.startswith("6.1.") else "9"
    with (
        setting(TRACING / "kprobe_events", probes, ""),
        setting(TRACING / "events/kw/enable", "1", "0"),
    ):
        trace = trace_of_getppid()
    assert all(f"{name}: (" in trace for name in ("entry", "exit", "body"))


def test_bpf_works(execute_only):
    assert run(TESTBIN / "count-by-fentry", check=True).stdout == "3\n"


def test_modules_load_and_cpus_come_and_go(execute_only):
    run("modprobe", "dummy", "numdummies=0", check=True)
    run("rmmod", "dummy", check=True)
    with setting(Path("/sys/devices/system/cpu/cpu1/online"), "0", "1"):
        assert os.cpu_count() == 1
    assert os.cpu_count() == 2


def test_backtraces_work(execute_only):
    Path("/proc/sysrq-trigger").write_text("l")
    assert "NMI backtrace for cpu" in run("dmesg", check=True).stdout


@pytest.mark.kernel_warning("a warning on request")
def test_a_warning_in_execute_only_text_is_only_a_warning(device, selftest):
    device.apply(policy(rules=[*VMLINUX, Rule(EXECUTE_ONLY, 0, b"keywall_selftest")]))
    assert access("warn", 0) == (False, 0)
    assert "a warning on request" in run("dmesg", check=True).stdout
    assert device.events() == []


@pytest.mark.long
@pytest.mark.timeout(1800)
def test_every_function_can_be_traced(execute_only):
    start_a_trace()
    with setting(TRACING / "current_tracer", "function", "nop"):
        (TRACING / "tracing_on").write_text("0")
        with (TRACING / "trace").open() as trace:
            assert " <-" in trace.read(4096)
