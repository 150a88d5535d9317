# SPDX-License-Identifier: Apache-2.0
"""Objects that exist already: the kernel's vetted symbols, and a module's variables."""

from itertools import product
from pathlib import Path

import pytest

from tests.guest.kmod.device import (
    CHANGED,
    DENIED,
    MODULE_DATA,
    SYMBOL,
    RefusedError,
    Region,
    Rule,
    policy,
)
from tests.guest.kmod.modules import (
    MARKS,
    SUBJECT,
    access,
    entitled,
    kernel_symbol,
    keyed_pages,
    load,
    loaded,
    subject_address,
)
from tests.support import run

pytestmark = MARKS

SYSCTLS = {
    "modprobe_path": Path("/proc/sys/kernel/modprobe"),
    "core_pattern": Path("/proc/sys/kernel/core_pattern"),
    "poweroff_cmd": Path("/proc/sys/kernel/poweroff_cmd"),
}
HELPERS = policy(
    [Region(b"helpers", pkey=2, read_only=True)],
    [Rule(SYMBOL, 0, b"", name.encode()) for name in SYSCTLS],
)
NOTE = (b"keywall_subject", b"subject_note")
STRAY = int.from_bytes(b"/stray", "little")
WAYS = list(product(("process", "interrupt"), ("address", "alias")))


@pytest.fixture(autouse=True)
def _restore_sysctls(device):
    before = {path: path.read_text() for path in SYSCTLS.values()}
    yield
    for path, text in before.items():
        path.write_text(text)


@pytest.mark.parametrize("name", SYSCTLS)
def test_a_stray_write_to_a_vetted_symbol_is_stopped(device, selftest, name):
    sysctl, address = SYSCTLS[name], kernel_symbol(name)
    before = sysctl.read_text()
    for context, route in WAYS:
        assert access("write", address, STRAY, context, route) == (False, 0)
        assert sysctl.read_text() == "/stray\n"
        sysctl.write_text(before)

    device.apply(HELPERS)
    for context, route in WAYS:
        assert access("write", address, STRAY, context, route) == (context == "process", 0)
        assert sysctl.read_text() == before
        (event,) = device.events()
        assert event.region == b"helpers"
        assert event.object.startswith(f"{name}+0x0/".encode())


def test_neighbours_work_and_an_overflow_from_one_does_not(device, selftest, subject):
    device.apply(policy([Region(b"note", pkey=3)], [Rule(SYMBOL, 0, *NOTE)]))
    margin = subject_address("note_address") - 8
    assert margin == subject_address("margin_address") + 56
    entitled("write", margin, 7)
    assert entitled("read", margin) == 7
    entitled("fill", margin, 8)
    assert entitled("read", margin) == int.from_bytes(b"x" * 8, "little")
    assert device.state().keys[3].neighbours >= 4
    assert device.events() == []

    assert access("write", margin + 1, STRAY) == (True, 0)
    assert access("fill", margin, 9) == (True, 0)
    assert (subject / "note").read_text().startswith("first note\0")


def test_the_admin_changes_a_value_by_sysctl(device):
    device.apply(HELPERS)
    for name, sysctl in SYSCTLS.items():
        sysctl.write_text("/sbin/changed\n")
        assert sysctl.read_text() == "/sbin/changed\n"
        (event,) = device.events()
        assert (event.outcome, event.address) == (CHANGED, kernel_symbol(name))
    assert device.state().keys[2].violations == 0


def test_root_without_cap_sys_admin_does_not(device):
    sysctl = SYSCTLS["core_pattern"]
    write = ["setpriv", "--bounding-set=-sys_admin", "tee", sysctl]
    assert run(*write, input="first").returncode == 0
    device.apply(HELPERS)
    assert "Operation not permitted" in run(*write, input="second").stderr
    assert sysctl.read_text() == "first\n"
    assert {event.outcome for event in device.events()} == {DENIED}


def test_the_kernel_still_runs_a_protected_helper(device):
    device.apply(HELPERS)
    run("mount", "-t", "minix", "/dev/null", "/mnt")
    run("rmmod", "minix", check=True)
    assert device.events() == []


@pytest.mark.parametrize("rule", [Rule(MODULE_DATA, 0, NOTE[0]), Rule(SYMBOL, 0, *NOTE)])
def test_a_modules_data_is_its_own_from_load_to_unload(device, selftest, rule):
    with loaded("keywall_subject"):
        assert (
            entitled("read", subject_address("note_address")).to_bytes(8, "little") == b"first no"
        )

    device.apply(policy([Region(b"subject")], [rule]))
    assert device.state().rules_in_force == 0
    with loaded("keywall_subject"):
        assert device.state().rules_in_force == 1
        (SUBJECT / "note").write_text("second note")
        assert device.events() == []
        address = subject_address("note_address")
        for operation, (context, route) in product(("read", "write"), WAYS):
            assert access(operation, address, STRAY, context, route) == (context == "process", 0)
            assert [event.region for event in device.events()] == [b"subject"]
        assert (SUBJECT / "note").read_text().startswith("second note\0")
    assert sum(key.pages for key in device.state().keys) == 0
    device.lift()
    assert keyed_pages() == 0


def test_a_module_that_cannot_be_protected_does_not_load(device):
    device.apply(policy([Region(b"subject")], [Rule(SYMBOL, 0, NOTE[0], b"absent")]))
    with pytest.raises(FileNotFoundError):
        load("keywall_subject")


def test_two_regions_cannot_share_a_page(device, subject):
    rules = [Rule(SYMBOL, 0, *NOTE), Rule(MODULE_DATA, 1, NOTE[0])]
    with pytest.raises(RefusedError, match='shares a page with region "one"'):
        device.apply(policy([Region(b"one"), Region(b"two")], rules))
    assert keyed_pages() == 0
