# SPDX-License-Identifier: Apache-2.0
"""A job that runs in an emulated machine with no network, on a throwaway view of the host."""

import os
import shlex
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from tests.guest.harness import kernels
from tests.guest.harness.initramfs import initramfs_for
from tests.guest.harness.kernel_log import warnings_in
from tests.guest.harness.machine import GUEST_FLAG, JOB_DIRECTORY, Machine
from tests.tools.job import POLL_SECONDS, Job
from tests.tools.paths import BUILD, CACHE, ROOT, DevError

# With ERMS, Linux and glibc copy by `rep movsb`, which QEMU runs one byte at a time. Linux 6.1
# corrupts its memory on a CPU that has FSRM without it.
CPU = "max,la57=off,erms=off,fsrm=off"

CMDLINE = (
    GUEST_FLAG,
    "console=ttyS0 loglevel=5 panic=-1 printk.devkmsg=on",
    "cryptomgr.notests",
    # A busy host stops the guest's CPUs for seconds. That is no fault of the guest's.
    "no_timer_check tsc=reliable nowatchdog rcupdate.rcu_cpu_stall_timeout=120",
)

SHARE = "local,security_model=none,multidevs=remap"

ENVIRONMENT = {
    "PATH": f"{BUILD}/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": "/root",
    "LANG": "C.UTF-8",
    "XDG_CACHE_HOME": str(CACHE.parent),
    "PYTHONUNBUFFERED": "1",
    "CI": os.environ.get("CI", ""),
}


class Guest(Job):
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._kernel = kernels.fetch(machine.kernel)
        super().__init__()

    @property
    def directory_inside(self) -> Path:
        return JOB_DIRECTORY

    def start(self, command: Sequence[str], cwd: Path, environment: dict[str, str]) -> None:
        variables = [f"{name}={value}" for name, value in {**ENVIRONMENT, **environment}.items()]
        script = shlex.join(["exec", "/usr/bin/env", "-i", "-C", str(cwd), *variables, *command])
        (self.directory / "command").write_bytes(os.fsencode(script))
        (self.directory / "modules").write_text(str(self._kernel.modules))
        (self.directory / "visible").write_text(f"{ROOT}\n{CACHE.resolve()}\n")
        self._spawn(self._qemu_command(), self.directory, {}, "qemu", "qemu")

    def status(self) -> int | None:
        try:
            return int((self.directory / "status").read_text())
        except (FileNotFoundError, ValueError):
            return None

    def _qemu_command(self) -> list[str]:
        share = f"{SHARE},mount_tag=host,path=/,readonly=on"
        return [*qemu_command(self._machine, initramfs_for(self._kernel)), "-virtfs", share]


def qemu_command(machine: Machine, initramfs: Path) -> list[str]:
    """To run in the job's directory, which the guest can mount and where its console goes."""
    # With a thread for each CPU, QEMU 7.2 can run a breakpoint that the kernel has already
    # removed while it patches its text, and the guest dies of int3.
    command = ["qemu-system-x86_64", "-accel", "tcg,thread=single", "-nic", "none"]
    command += ["-nodefaults", "-no-user-config", "-no-reboot", "-display", "none"]
    command += ["-cpu", ",".join(filter(None, (CPU, machine.cpu))), "-m", f"{machine.gibibytes}G"]
    if machine.count_instructions:
        command += ["-smp", "1", "-icount", "shift=0,sleep=off"]
    else:
        command += ["-smp", "2"]
    command += ["-kernel", str(kernels.fetch(machine.kernel).image), "-initrd", str(initramfs)]
    command += ["-append", " ".join((*CMDLINE, machine.cmdline)), "-serial", "file:console"]
    return [*command, "-virtfs", f"{SHARE},mount_tag=job,path=."]


def run_in_guest(machine: Machine, command: Sequence[str], timeout: float) -> int:
    """Runs a command as root, passes its output on, and returns its exit status."""
    deadline = time.monotonic() + timeout
    with Guest(machine) as guest:
        guest.start(command, Path.cwd(), {})
        while True:
            ended = guest.status() is not None or not guest.running()
            for name, stream in (("stdout", sys.stdout), ("stderr", sys.stderr)):
                stream.buffer.write(guest.read(name))
                stream.flush()
            if ended or time.monotonic() > deadline:
                break
            time.sleep(POLL_SECONDS)
        status = guest.status()
        if status is None:
            cause = "stopped" if ended else f"ran out of its {timeout:g} s"
            raise DevError(f"the guest {cause} before the command ended\n{guest.last_words()}")
        console = guest.read("console").decode(errors="replace")
        if warnings_in(console.splitlines()):
            raise DevError(f"the guest's kernel warned\n{console}")
        return status
