# SPDX-License-Identifier: Apache-2.0
"""The example module with a shadow stack. Another module changes a return address of its."""

import signal
from pathlib import Path

import pytest

from tests.guest.kmod.device import AUDIT, AUDITED, KILLED, Region, policy
from tests.guest.kmod.modules import MARKS, ON_BOTH, loaded
from tests.support import run

pytestmark = [*MARKS, ON_BOTH]
EXAMPLE = "/dev/keywall-example"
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
    return diverted, status.returncode == -signal.SIGKILL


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
