# SPDX-License-Identifier: Apache-2.0
"""Loading, refusing and unloading."""

import errno
import fcntl
import os
import random
import re
from contextlib import ExitStack
from ctypes import sizeof
from pathlib import Path

import pytest

from tests.guest.kmod.device import (
    EXECUTE_ONLY,
    GET_VERSION,
    MODULE_DATA,
    NONE,
    PATH,
    SYMBOL,
    Device,
    Policy,
    RefusedError,
    Region,
    Rule,
    policy,
)
from tests.guest.kmod.modules import (
    FILES,
    MARKS,
    ON_BOTH,
    ON_PKK,
    PKEYS,
    access,
    is_loaded,
    keyed_pages,
    load,
    loaded,
    secret_address,
    selftest_region,
    unload,
)
from tests.support import background, run

pytestmark = MARKS

HELPERS = Region(b"helpers", read_only=True)
MODPROBE_PATH = Rule(SYMBOL, 0, b"", b"modprobe_path")
BAD_POLICIES = {
    "out of range": policy(reserved=[0]),
    "bad name": policy([Region(b"x" * 64)]),
    "two regions are named": policy([HELPERS, HELPERS]),
    "key 9 is taken, or isn't reserved": policy([Region(b"a", pkey=9)]),
    "no key is left": policy([Region(b"a"), Region(b"b")], reserved=[1]),
    "malformed": policy([], [MODPROBE_PATH]),
    "must be read-only": policy([Region(b"a")], [MODPROBE_PATH]),
    "keywall handles the faults": policy([], [Rule(EXECUTE_ONLY, 0, b"keywall")]),
    "jiffies is not a vetted symbol": policy(
        [HELPERS, Region(b"heap", b"other", 4096)],
        [Rule(EXECUTE_ONLY), MODPROBE_PATH, Rule(SYMBOL, 0, b"", b"jiffies")],
        reserved=range(1, 12),
    ),
}


def last_words():
    return [line for line in run("dmesg").stdout.splitlines() if "keywall: " in line][-1]


def test_only_cap_sys_admin_opens_the_device(device):
    assert os.stat(PATH).st_mode & 0o777 == 0o600
    with open(PATH, "rb") as opened:
        assert fcntl.ioctl(opened, GET_VERSION) == 1
    refused = run("setpriv", "--bounding-set=-sys_admin", "head", "-c0", PATH)
    assert "Operation not permitted" in refused.stderr


def test_a_bad_policy_changes_nothing(device, subject):
    device.apply(policy([HELPERS, selftest_region()], [MODPROBE_PATH]))
    before = bytes(device.state().policy), keyed_pages()
    for reason, bad in BAD_POLICIES.items():
        with pytest.raises(RefusedError, match=reason):
            device.apply(bad)
        assert (bytes(device.state().policy), keyed_pages()) == before
    assert run(PKEYS, "take-all", "x64").stdout.startswith("8 9 10 ")


def test_a_damaged_policy_is_refused_or_applied_whole(device, subject):
    good = bytes(policy([HELPERS, selftest_region()], [MODPROBE_PATH]))
    fields = [*range(16), *range(136, 152), *range(272, 280)]
    fields += range(Policy.rules.offset, Policy.rules.offset + 8)
    generator = random.Random(7)
    refused = 0
    for _ in range(100):
        damaged = bytearray(good)
        for offset in generator.sample(fields, 2):
            damaged[offset] = generator.choice([0, 1, 2, 15, 16, 0x7F, 0xFF])
        try:
            device.apply(Policy.from_buffer(damaged))
        except RefusedError as refusal:
            assert str(refusal)
            refused += 1
    assert len(good) == sizeof(Policy)
    assert 0 < refused < 100
    device.lift()
    assert keyed_pages() == 0


@ON_PKK
def test_pkk_refuses_what_needs_pks(device):
    for wanted in (policy([HELPERS], [MODPROBE_PATH]), policy(rules=[Rule(EXECUTE_ONLY)])):
        with pytest.raises(RefusedError, match="needs PKS"):
            device.apply(wanted)
    with pytest.raises(RefusedError, match="set reserved-pkeys"):
        device.apply(policy([selftest_region()], reserved=[]))


def test_the_hooks_cannot_be_switched_off(device):
    # Linux 7 has retired the switch.
    refusal = errno.EOPNOTSUPP if os.uname().release >= "7" else errno.EBUSY
    with pytest.raises(OSError, match=os.strerror(refusal)):
        Path("/proc/sys/kernel/ftrace_enabled").write_text("0")


def test_hibernation_is_refused_while_there_is_a_region(device):
    def begin_hibernation():
        os.close(os.open("/dev/snapshot", os.O_RDONLY))

    device.apply(policy())
    begin_hibernation()
    device.apply(policy([selftest_region()]))
    with pytest.raises(PermissionError):
        begin_hibernation()


def test_panic_on_warn_is_refused_at_load_and_safe_afterwards(device):
    setting = Path("/proc/sys/kernel/panic_on_warn")
    device.apply(policy([selftest_region()]))
    setting.write_text("1")
    try:
        with loaded("keywall_selftest"):
            assert access("read", secret_address()) == (True, 0)
        unload("keywall")
        with pytest.raises(PermissionError):
            load("keywall")
    finally:
        setting.write_text("0")
    assert "panic_on_warn is set" in last_words()
    assert keyed_pages() == 0


def test_a_kernel_that_lacks_a_symbol_is_refused(device, tmp_path):
    """The module is made to ask for a name that this kernel doesn't have."""
    unload("keywall")
    module = tmp_path / "keywall.ko"
    module.write_bytes(FILES["keywall"].read_bytes().replace(b"proc_dostring", b"proc_nostring"))
    assert run("insmod", module).returncode and not is_loaded("keywall")
    assert "unknown kernel: it has no symbol proc_nostring" in last_words()
    assert keyed_pages() == 0


@pytest.mark.machine(kernel="6.12", cpu="pku=off,pks=off", boot="")
def test_a_cpu_without_keys_is_refused():
    with pytest.raises(OSError, match=os.strerror(errno.ENODEV)):
        load("keywall")
    assert "no protection keys" in last_words()


@pytest.mark.machine(kernel="6.12", cpu="pks=off", cmdline="pti=off")
def test_without_pks_or_pti_only_the_split_works(device):
    assert device.state().backend == NONE
    with pytest.raises(RefusedError, match=r"page-table isolation.*pti=on"):
        device.apply(policy([selftest_region()]))
    device.apply(policy())
    assert run(PKEYS, "take-all", "x64").stdout.startswith("8 9 10 ")


def live_one_round(kind):
    rules = [MODPROBE_PATH, Rule(MODULE_DATA, 1, b"keywall_subject"), Rule(EXECUTE_ONLY)]
    first = policy([HELPERS, selftest_region()], rules if kind == "pks" else [])
    changed = policy(
        [Region(b"helpers", pkey=4, read_only=True), selftest_region(), Region(b"b", b"b", 8192)],
        [Rule(SYMBOL, 0, b"", b"core_pattern"), *rules[::2]] if kind == "pks" else [],
        reserved=range(1, 10),
    )
    with loaded("keywall"):
        Device().apply(first)
        with loaded("keywall_selftest"):
            Device().apply(changed)
            assert access("write", secret_address(), 1) == (True, 0)
        assert [event.region for event in Device().events()] == [b"selftest"]
        assert keyed_pages() > 0
    assert keyed_pages() == 0


def orphaned_memory():
    """Live allocations whose caller has no name, because its module has gone."""
    mappings = Path("/proc/vmallocinfo").read_text().splitlines()
    count = sum(bool(re.match(r"\S+ +\d+ 0x", line)) for line in mappings)
    # These files exist only under slub_debug.
    for traces in Path("/sys/kernel/debug/slab").glob("kmalloc-*/alloc_traces"):
        for trace in traces.read_text().split("\n\n"):
            if re.search(r"\s0xffffffffc", trace):
                count += int(trace.split()[0])
    return count


def live_under_load(kind, rounds, scratch):
    if is_loaded("keywall"):
        unload("keywall")
    loads = ["/run/busybox true", f"dd if=/dev/zero of={scratch} bs=64k count=16; sync"]
    loops = [f"while :; do {work}; done 2>/dev/null" for work in loads]
    with ExitStack() as stack:
        workers = [stack.enter_context(background("/run/busybox", "sh", "-c", x)) for x in loops]
        for _ in range(rounds):
            live_one_round(kind)
        assert [worker.poll() for worker in workers] == [None, None]


@ON_BOTH
def test_a_round_under_load_leaves_nothing(subject, tmp_path, kind):
    before = orphaned_memory()
    live_under_load(kind, 1, tmp_path / "io")
    assert orphaned_memory() == before


def tracking_slabs(kind, cpu="", cmdline=""):
    machine = pytest.mark.machine(cpu=cpu, cmdline=f"{cmdline} slub_debug=U,kmalloc-*")
    return pytest.param(kind, marks=machine)


@pytest.mark.long
@pytest.mark.timeout(3000)
@pytest.mark.parametrize(
    "kind", [tracking_slabs("pks"), tracking_slabs("pkk", "pks=off", "pti=on")]
)
def test_fifty_rounds_under_load_leave_nothing(subject, tmp_path, kind):
    assert Path("/sys/kernel/debug/slab/kmalloc-256/alloc_traces").exists()
    live_under_load(kind, 1, tmp_path / "io")
    before = orphaned_memory()
    live_under_load(kind, 50, tmp_path / "io")
    # The kernel frees some things late. A leak would leave at least one for each round.
    assert orphaned_memory() - before < 25
