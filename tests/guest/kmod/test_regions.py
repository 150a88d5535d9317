# SPDX-License-Identifier: Apache-2.0
"""Memory that a module allocates in a region, on both back ends."""

import errno
import os
import signal
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import pytest

from tests.guest.kmod.device import (
    AUDIT,
    AUDITED,
    BLOCKED,
    DENIED,
    KILLED,
    RefusedError,
    Region,
    policy,
)
from tests.guest.kmod.modules import (
    MARKS,
    ON_BOTH,
    PKEYS,
    access,
    entitled,
    keyed_pages,
    load,
    loaded,
    secret_address,
    selftest_region,
    unload,
)
from tests.support import run

pytestmark = [*MARKS, ON_BOTH]

SECRET = 0x5EC2E75EC2E75EC2
OUTCOMES = {"process": KILLED, "irqs-off": KILLED, "interrupt": BLOCKED, "worker": BLOCKED}
WAYS = list(product(OUTCOMES, ("address", "alias")))


@contextmanager
def secret_under(device, wanted):
    device.apply(wanted)
    with loaded("keywall_selftest"):
        entitled("set", secret_address(), SECRET)
        yield secret_address()


def assert_stopped(device, operation, address, context, route):
    killed, value = access(operation, address, 1, context, route)
    assert (killed, value) == (OUTCOMES[context] == KILLED, 0), (context, route)
    assert entitled("get", address) == SECRET
    (event,) = device.events()
    assert (event.region, event.outcome) == (b"selftest", OUTCOMES[context])
    assert (event.write, event.alias) == (operation == "write", route == "alias")
    assert (event.address == address) == (route == "address")
    assert event.function.startswith(b"stray_access+")
    assert (event.pid == 0) == (context == "interrupt")


def test_stray_accesses_succeed_without_a_policy(device, kind):
    with secret_under(device, policy()) as address:
        for number, (context, route) in enumerate(WAYS, 1):
            assert access("write", address, number, context, route) == (False, 0)
            assert access("read", address, 0, context, route) == (False, number)
    assert device.events() == []


def test_no_access_stops_reads_and_writes(device, kind):
    with secret_under(device, policy([selftest_region()])) as address:
        for operation, (context, route) in product(("read", "write"), WAYS):
            assert_stopped(device, operation, address, context, route)


def test_read_only_stops_only_writes(device, kind):
    with secret_under(device, policy([selftest_region(read_only=True)])) as address:
        for context, route in WAYS:
            assert access("read", address, 0, context, route) == (False, SECRET)
            assert_stopped(device, "write", address, context, route)


def test_a_window_for_reading_allows_no_write(device, kind):
    with secret_under(device, policy([selftest_region()])) as address:
        assert access("set-in-read-window", address, 1) == (True, 0)
        assert entitled("get", address) == SECRET


def test_a_probe_fails_and_kills_nobody(device, kind):
    with secret_under(device, policy()) as address:
        assert access("probe", address) == (False, SECRET)
    with secret_under(device, policy([selftest_region()])) as address:
        assert access("probe", address) == (False, 0)
        assert [event.outcome for event in device.events()] == [DENIED]


def test_a_process_that_opens_every_key_reaches_nothing(device, kind, tmp_path):
    def copy_out(address):
        file = tmp_path / "copied"
        file.write_bytes(bytes(8))
        status = run(PKEYS, "copy-out", f"{address:x}", file).returncode
        return status, int.from_bytes(file.read_bytes(), "little")

    for wanted in (policy(), policy([selftest_region(read_only=True)])):
        with secret_under(device, wanted) as address:
            assert copy_out(address) == (0, SECRET)
            assert run(PKEYS, "peek", f"{address:x}").returncode == -signal.SIGSEGV
    with secret_under(device, policy([selftest_region()])) as address:
        assert copy_out(address) == (-signal.SIGKILL, 0)
        assert run(PKEYS, "peek", f"{address:x}").returncode == -signal.SIGSEGV


def test_audit_reports_and_lets_through_until_enforced(device, kind):
    with secret_under(device, policy([selftest_region()], flags=AUDIT)) as address:
        assert access("read", address) == (False, SECRET)
        assert [event.outcome for event in device.events()] == [AUDITED]
        device.apply(policy([selftest_region()]))
        assert_stopped(device, "read", address, "process", "address")


def test_a_cpu_that_comes_back_online_enforces_too(device, kind):
    online = Path("/sys/devices/system/cpu/cpu1/online")
    everywhere = os.sched_getaffinity(0)
    with secret_under(device, policy([selftest_region()])) as address:
        online.write_text("0")
        online.write_text("1")
        os.sched_setaffinity(0, {1})
        try:
            assert_stopped(device, "read", address, "process", "address")
        finally:
            os.sched_setaffinity(0, everywhere)


def test_a_region_in_use_stays(device, kind):
    with secret_under(device, policy([selftest_region()])) as address:
        for other in (policy(), policy([selftest_region(read_only=True)])):
            with pytest.raises(RefusedError, match=r"in use.*unload keywall_selftest"):
                device.apply(other)
        with pytest.raises(BlockingIOError):
            unload("keywall")
        device.apply(policy([Region(b"first", b"absent", 4096), selftest_region()]))
        state = device.state()
        key = state.keys[state.policy.regions[1].pkey]
        assert (key.users, key.pages, key.heap_used) == (1, 16, 32)
        assert_stopped(device, "read", address, "process", "address")
        assert keyed_pages() == 2 * 17
    assert sum(key.heap_used for key in device.state().keys) == 0
    device.lift()
    assert keyed_pages() == 0


def test_only_the_named_module_gets_a_region(device, kind):
    device.apply(policy([Region(b"selftest", b"another", 4096)]))
    with pytest.raises(PermissionError):
        load("keywall_selftest")


def test_the_example_signs_with_a_key_in_its_region(device, kind):
    def tag(message):
        with open("/dev/keywall-example", "r+b", buffering=0) as example:
            example.write(message)
            return example.read(8)

    with pytest.raises(OSError, match=os.strerror(errno.ENOENT)):
        load("keywall_example")
    device.apply(policy([Region(b"example-keys", b"keywall_example", 4096)]))
    with loaded("keywall_example"):
        first = tag(b"one")
        assert tag(b"one") == first != tag(b"two")
    with loaded("keywall_example"):
        assert tag(b"one") != first
    assert device.events() == []
