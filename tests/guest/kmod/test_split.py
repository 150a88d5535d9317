# SPDX-License-Identifier: Apache-2.0
"""Processes get no reserved key."""

import subprocess

import pytest

from tests.e2e.protected import under
from tests.guest.kmod.device import RefusedError, policy
from tests.guest.kmod.modules import MARKS, ON_PKK, PKEYS, selftest_region
from tests.support import PYTHON, background, run

pytestmark = MARKS


def usable_keys(abi="x64"):
    allocated, applied, freed = run(PKEYS, "take-all", abi, check=True).stdout.splitlines()
    assert allocated == applied == freed
    return [int(key) for key in allocated.split()]


@pytest.mark.parametrize("abi", ["x64", "ia32", pytest.param("x32", marks=ON_PKK)])
def test_a_process_gets_exactly_the_other_keys(device, abi):
    assert usable_keys(abi) == list(range(1, 16))
    device.apply(policy(reserved=range(1, 8)))
    assert usable_keys(abi) == list(range(8, 16))
    device.apply(policy(reserved=[2, 15]))
    assert usable_keys(abi) == [1, *range(3, 15)]
    device.lift()
    assert usable_keys(abi) == list(range(1, 16))


@pytest.mark.parametrize("call", ["mmap", "mprotect"])
def test_the_execute_only_key_is_not_a_reserved_one(device, call):
    assert run(PKEYS, "execute-only", call, check=True).stdout == "1\n"
    device.apply(policy())
    assert run(PKEYS, "execute-only", call, check=True).stdout == "8\n"
    assert run(PKEYS, "execute-only", call, "with-none-left", check=True).stdout == "0\n"


def test_earlier_holders_are_reported(device):
    with background(PKEYS, "hold", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == "1\n"
        device.apply(policy())
        state = device.state()
        holders = [(h.pid, h.pkeys, h.comm) for h in state.holders[: state.holder_count]]
        assert (holder.pid, 1 << 1, b"pkeys") in holders
        device.apply(policy(reserved=[14]))
        assert device.state().holder_count == 0


@ON_PKK
def test_pkk_refuses_a_key_that_a_process_holds(device):
    with background(PKEYS, "hold", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == "1\n"
        with pytest.raises(RefusedError, match=f"process {holder.pid} holds key 1"):
            device.apply(policy([selftest_region(pkey=1)]))
        assert usable_keys() == list(range(1, 16))
        device.apply(policy([selftest_region()]))


@pytest.mark.machine(kernel="6.12")
def test_the_monitor_keeps_the_reserved_keys_closed(device, tmp_path):
    script = "from ctypes import CDLL; c = CDLL(None); c.pkey_set(3, 0); print(c.pkey_get(3) & 1)"
    command = (PYTHON, "-S", "-c", script)
    device.apply(policy())
    assert run(*command).stdout == "0\n"
    assert under(tmp_path, "pku", {"z": {"protect": ["libz.so.1"]}}, *command).stdout == "1\n"
