# SPDX-License-Identifier: Apache-2.0
"""Modules with a shadow stack: the example, whose return address another changes, and a test's."""

import signal
from pathlib import Path

import pytest

from tests.guest.kmod.device import AUDIT, AUDITED, KILLED, Region, policy
from tests.guest.kmod.modules import MARKS, ON_BOTH, loaded
from tests.support import run

pytestmark = [*MARKS, ON_BOTH]
EXAMPLE = "/dev/keywall-example"
PARAMETERS = Path("/sys/module/keywall_shadowed/parameters")
OOPSES = pytest.mark.kernel_warning(
    r"kernel BUG at \S*shadow\.c", "invalid opcode", r"kernel/exit\.c:\d+ (at )?do_exit"
)
KEYS = Region(b"example-keys", b"keywall_example", 4096)


def returns(read_only=True):
    return Region(b"example-returns", b"keywall_example", 64 << 10, 2, read_only)


def tag(message):
    with open(EXAMPLE, "r+b", buffering=0) as example:
        example.write(message)
        return example.read(8)


def sign_with_a_change():
    """Whether the return was diverted, and whether the caller was killed."""
    with loaded("keywall_diverter"):
        status = run("/run/busybox", "dd", "if=/dev/zero", f"of={EXAMPLE}", "bs=8", "count=1")
        diverted = Path("/sys/module/keywall_diverter/parameters/diverted").read_text() == "Y\n"
    return diverted, status.returncode == -signal.SIGSEGV


@OOPSES
@pytest.mark.parametrize("read_only", [True, False])
def test_a_change_diverts_without_the_region_and_is_stopped_with_it(device, kind, read_only):
    device.apply(policy([KEYS]))
    with loaded("keywall_example"):
        assert sign_with_a_change() == (True, False)

    device.apply(policy([KEYS, returns(read_only)]))
    with loaded("keywall_example"):
        first = tag(b"one")
        assert device.state().keys[2].heap_used == 64 << 10
        assert device.events() == []
        assert sign_with_a_change() == (False, True)
        assert tag(b"one") == first != tag(b"two")
    (event,) = device.events()
    assert (event.outcome, event.returns, event.region) == (KILLED, 1, b"example-returns")
    assert event.function.startswith(b"sign+") and event.caller.startswith(b"vfs_write+")
    assert device.state().keys[2].heap_used == 0


def test_audit_mode_reports_a_change_and_lets_it_through(device, kind):
    device.apply(policy([KEYS, returns()], flags=AUDIT))
    with loaded("keywall_example"):
        assert sign_with_a_change() == (True, False)
    assert [(event.outcome, event.returns) for event in device.events()] == [(AUDITED, 1)]


def small_stack(**more):
    """Has room for 170 calls."""
    return policy([Region(b"shadowed", b"keywall_shadowed", 4096, 2, True)], **more)


def returns_from(depth):
    dd = ("/run/busybox", "dd", "if=/dev/zero", "of=/dev/keywall-shadowed", "count=1")
    status = run(*dd, f"bs={depth}").returncode
    assert status in (0, -signal.SIGSEGV)
    return status == 0


def last_logged(words):
    return [line for line in run("dmesg", check=True).stdout.splitlines() if words in line][-1]


@OOPSES
def test_a_changed_frame_pointer_is_stopped(device, kind):
    for rules, expected in ((policy([KEYS]), True), (small_stack(), False)):
        device.apply(rules)
        with loaded("keywall_shadowed"):
            (PARAMETERS / "change_rbp").write_text("Y")
            assert returns_from(3) == expected
    (event,) = device.events()
    assert event.outcome == KILLED and event.function.startswith(b"spoil_frame+")


@OOPSES
def test_a_full_stack_ends_the_task_unless_in_audit_mode(device, kind):
    device.apply(small_stack(flags=AUDIT))
    with loaded("keywall_shadowed"):
        assert returns_from(200)
        assert "(audit only)" in last_logged("is full")

    device.apply(small_stack())
    with loaded("keywall_shadowed"):
        assert returns_from(40) and not returns_from(200)
        assert last_logged("is full").endswith(' "shadowed" is full; raise its max-size')
        # This process has another stack than the one that ended, so it needs that one's entries.
        assert Path("/dev/keywall-shadowed").write_bytes(bytes(40)) == 40


def test_calls_on_several_cpus_share_the_stack(device, kind):
    device.apply(small_stack())
    dd = "/run/busybox dd if=/dev/zero of=/dev/keywall-shadowed count=300 bs=$depth"
    with loaded("keywall_shadowed"):
        result = run("sh", "-c", f"for depth in 9 10 11; do {dd} & done; wait")
    assert result.stderr.count("300+0 records out") == 3 and device.events() == []


def test_a_call_after_the_exit_function_finds_no_stack(device, kind):
    device.apply(small_stack())
    with loaded("keywall_shadowed"):
        assert device.state().keys[2].heap_used == 4096
    assert last_logged("a late call").endswith("stopped")
