# SPDX-License-Identifier: Apache-2.0
"""Loads the modules, and drives those that exist for the tests."""

import ctypes
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

from tests.guest.kmod.device import Region
from tests.support import KMOD, TESTBIN, run

PKEYS = TESTBIN / "pkeys"
SELFTEST = Path("/sys/kernel/debug/keywall_selftest")
SUBJECT = Path("/sys/kernel/debug/keywall_subject")
FILES = {
    "keywall": KMOD / "keywall.ko",
    "keywall_diverter": KMOD / "selftest/keywall_diverter.ko",
    "keywall_example": KMOD / "example/keywall_example.ko",
    "keywall_selftest": KMOD / "selftest/keywall_selftest.ko",
    "keywall_shadowed": KMOD / "selftest/keywall_shadowed.ko",
    "keywall_subject": KMOD / "selftest/keywall_subject.ko",
}
FINIT_MODULE, DELETE_MODULE = 313, 176

MARKS = [
    # The documented warning: once per boot, at the module's first key fault.
    pytest.mark.kernel_warning(r"arch/x86/mm/fault\.c:\d+ (at )?(do_kern_addr|exc_page)"),
    pytest.mark.machine(boot="kmod"),
]
ON_PKK = pytest.mark.machine(cpu="pks=off", cmdline="pti=on syscall.x32=y")
ON_BOTH = pytest.mark.parametrize("kind", ["pks", pytest.param("pkk", marks=ON_PKK)])


def _system_call(*arguments: object) -> None:
    if ctypes.CDLL(None, use_errno=True).syscall(*arguments):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def is_loaded(name: str) -> bool:
    return Path("/sys/module", name, "initstate").exists()


def load(name: str) -> None:
    with FILES[name].open("rb") as file:
        _system_call(FINIT_MODULE, file.fileno(), b"", 0)


def unload(name: str) -> None:
    _system_call(DELETE_MODULE, name.encode(), os.O_NONBLOCK)


@contextmanager
def loaded(name: str) -> Iterator[None]:
    load(name)
    try:
        yield
    finally:
        unload(name)


def keyed_pages() -> int:
    """Counted in the page tables, by a module that is independent of keywall.ko."""
    if not is_loaded("keywall_subject"):
        with loaded("keywall_subject"):
            return keyed_pages()
    return int((SUBJECT / "keyed_pages").read_text())


def selftest_region(read_only: bool = False, pkey: int = 0) -> Region:
    return Region(b"selftest", b"keywall_selftest", 64 << 10, pkey, read_only)


def secret_address() -> int:
    return int((SELFTEST / "secret").read_text(), 16)


@cache
def _kernel_symbols() -> dict[str, int]:
    wanted = "modprobe_path|core_pattern|poweroff_cmd|__x64_sys_getppid"
    lines = run("grep", "-wE", wanted, "/proc/kallsyms", check=True).stdout.splitlines()
    return {line.split()[2]: int(line.split()[0], 16) for line in lines}


def kernel_symbol(name: str) -> int:
    return _kernel_symbols()[name]


def subject_address(what: str) -> int:
    return int((SUBJECT / what).read_text(), 16)


def access(
    operation: str, address: int, value: int = 0, context: str = "process", route: str = "address"
) -> tuple[bool, int]:
    """Has a child ask for one access. Returns whether it was killed, and what the access read."""
    request = f"{operation} {context} {route} {address:x} {value:x}"
    status = run("/run/busybox", "sh", "-c", f"echo {request} >{SELFTEST}/access").returncode
    assert status in (0, -signal.SIGKILL)
    return status != 0, int((SELFTEST / "value").read_text(), 16)


def entitled(operation: str, address: int, value: int = 0) -> int:
    """An access that must not kill, made by this process."""
    (SELFTEST / "access").write_text(f"{operation} process address {address:x} {value:x}")
    return int((SELFTEST / "value").read_text(), 16)
