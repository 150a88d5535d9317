# SPDX-License-Identifier: Apache-2.0
"""A guard counts as closed only if its hook was seen to work, or the kernel has no such route."""

import ctypes
import errno
import json
import re
import struct
from pathlib import Path

import pytest

from tests.guest.guards.test_guards import Rig, open_guards
from tests.guest.system import covered, remove_pins, running_daemon
from tests.support import TESTBIN, keywall, run

TYPES = Path("/sys/kernel/btf/vmlinux")


def misdescribed_kernel(*swaps):
    """Each pair of names changes places in the kernel's types, as the daemon reads them."""
    types = bytearray(TYPES.read_bytes())
    for pair in swaps:
        names = [f"\0{name}\0".encode() for name in pair]
        for start, name in zip([*map(types.rindex, names)], reversed(names), strict=True):
            types[start : start + len(name)] = name
    return covered(TYPES, types)


def start_hooks(**options):
    """Whether they started, and the rest of what the driver says."""
    try:
        result = run(TESTBIN / "hook_driver", input="failures\n", **options)
    finally:
        remove_pins()
    return result.returncode == 0, [line for line in result.stdout.splitlines() if line != "ok"]


@pytest.mark.machine(kernel="6.12")
def test_a_hook_that_does_not_fit_opens_its_guard_and_says_why():
    other_parameters = ("arch_set_user_pkey_access", "__tcp_push_pending_frames")
    never_called = ("__x64_sys_modify_ldt", "__x64_sys_io_destroy")
    field_is_gone = ("sa_restorer", "sk_priority")
    with (
        misdescribed_kernel(other_parameters, never_called, field_is_gone),
        running_daemon() as daemon,
    ):
        rig = Rig(daemon)
        rig.install()
        domain, status = rig.domain()
        assert (domain["level"], open_guards(domain)) == ("basic", {"failed-hook": [4, 9, 16]})
        for words in (
            "opens key-reuse: this kernel's arch_set_user_pkey_access takes (sock *, int32, int32)",
            "modify_ldt, which opens thread-identity: the hook did not answer a trial call",
            "opens signal-delivery: the kernel refuses kw_sigaction: ",
        ):
            assert words in status and words in daemon.log.read_text()
        for route in ("free_and_allocate_the_key", "own_segment"):
            assert rig.reaches(rig.protected(route))
        assert not rig.reaches(rig.protected("own_sigreturn"))
        assert json.loads(keywall("doctor", "--json").stdout)["level"] == "basic"

        rig.install("min-level: full")
        refused = run(*rig.protected("nothing"))
        assert refused.returncode == 125 and "a hook doesn't work" in refused.stderr


@pytest.mark.machine(kernel="6.12")
def test_without_a_hook_that_matches_programs_the_hooks_do_not_start():
    swap = ("bpf_lsm_bprm_committed_creds", "bpf_lsm_secmark_refcount_inc")
    with misdescribed_kernel(swap):
        started, (line,) = start_hooks()
    assert not started and line.startswith("error: the hooks can't follow exec: ")


@pytest.mark.machine(kernel="6.12")
def test_a_policy_is_refused_if_a_hook_of_its_own_does_not_work():
    refusals = {
        "private-files: [/etc/secret]": "this kernel's inode_link takes (super_block *, void *)",
        "allow-syscalls: []": "this kernel never calls the hook on inode_link",
    }
    swap = ("bpf_lsm_inode_link", "bpf_lsm_sb_remount")
    with misdescribed_kernel(swap), running_daemon() as daemon:
        for rule, refusal in refusals.items():
            domains = f"domains: {{z: {{protect: [libz.so.1], {rule}}}}}"
            with pytest.raises(AssertionError, match=re.escape(refusal)):
                daemon.install(f"version: 1\nmatch: {{programs: [/usr/bin/xz]}}\n{domains}\n")


def deny_modify_ldt():
    load_number, jump_if_equal, give = 0x20, 0x15, 0x06
    modify_ldt, fail, allow = 154, 0x50000, 0x7FFF0000
    steps = [(load_number, 0, 0, 0), (jump_if_equal, 0, 1, modify_ldt)]
    steps += [(give, 0, 0, fail | errno.ENOSYS), (give, 0, 0, allow)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    set_seccomp, by_filter = 22, 2
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    assert ctypes.CDLL(None).prctl(set_seccomp, by_filter, program) == 0


@pytest.mark.machine(kernel="6.12")
def test_a_filter_cannot_pass_for_a_kernel_without_the_route():
    started, (line,) = start_hooks(preexec_fn=deny_modify_ldt)
    assert started and line.startswith("the hooks don't cover modify_ldt")


@pytest.mark.machine(kernel="6.12", cmdline="ia32_emulation=0 syscall.x32=y")
def test_the_trials_pass_with_the_other_abis_the_other_way_round():
    x32_getpid = 0x40000000 | 39
    assert ctypes.CDLL(None).syscall(x32_getpid) > 0
    assert start_hooks() == (True, [])
