# SPDX-License-Identifier: Apache-2.0
"""An emulated Debian with systemd and a disk of its own, which runs the host's shell scripts."""

import itertools
import socket
import subprocess
import textwrap
from collections.abc import Sequence
from dataclasses import replace

from tests.guest.harness import kernels
from tests.guest.harness.debian_root import DebianRoot
from tests.guest.harness.guest import qemu_command
from tests.guest.harness.initramfs import initramfs_for
from tests.guest.harness.kernel_log import warnings_in
from tests.guest.harness.machine import Machine
from tests.tools.job import Job
from tests.tools.paths import DevError

MODULES = ("virtio_pci", "virtio_blk", "9pnet_virtio", "9p", "ext4")
CMDLINE = "systemd.wants=job.service systemd.getty_auto=0 systemd.show_status=0"
CMDLINE += " systemd.default_timeout_start_sec=600"
TIMEOUT = 3000


class SystemdGuest(Job):
    """Its directory is /run/job inside. The disk lasts from one boot to the next."""

    def __init__(self, root: DebianRoot, machine: Machine, warnings: Sequence[str] = ()) -> None:
        """`warnings` are patterns of those that the kernel may give."""
        super().__init__()
        self._machine = machine
        self._warnings = warnings
        self._names = map(str, itertools.count())
        self._port = socket.socket(socket.AF_UNIX)
        subprocess.run(["cp", "--sparse=always", root.image, self.directory / "disk"], check=True)

    def __exit__(self, *details: object) -> None:
        self._port.close()
        super().__exit__(*details)

    def boot(self, cmdline: str = "") -> None:
        """Returns once multi-user.target has been reached."""
        kernel = kernels.fetch(self._machine.kernel)
        initramfs = initramfs_for(kernel, "systemd_init.sh", "systemd_job.sh", MODULES)
        command = qemu_command(replace(self._machine, cmdline=f"{CMDLINE} {cmdline}"), initramfs)
        command += ["-drive", "file=disk,format=raw,if=virtio,cache=unsafe", "-serial", "unix:port"]
        (self.directory / "port").unlink(missing_ok=True)
        self._offsets.clear()
        self._port.close()
        with socket.create_server(str(self.directory / "port"), family=socket.AF_UNIX) as server:
            self._spawn(command, self.directory, {}, "qemu", "qemu")
            server.settimeout(TIMEOUT)
            self._port = server.accept()[0]
        self._port.settimeout(TIMEOUT)
        self._answer()

    def reboot(self, cmdline: str = "") -> None:
        self._send("systemctl reboot")
        self.wait()
        console = self.read("console").decode(errors="replace")
        if warnings_in(console.splitlines(), self._warnings):
            raise DevError(f"the guest's kernel warned\n{console}")
        self.boot(cmdline)

    def run(self, script: str) -> subprocess.CompletedProcess[str]:
        """Runs a script as root, under sh -e."""
        name = self._send(script)
        status = int(self._answer())
        out, err = (self.read(f"{name}.{end}").decode(errors="replace") for end in ("out", "err"))
        return subprocess.CompletedProcess(script, status, out, err)

    def _send(self, script: str) -> str:
        name = next(self._names)
        (self.directory / f"{name}.sh").write_text(textwrap.dedent(script))
        self._port.sendall(f"{name}\n".encode())
        return name

    def _answer(self) -> bytes:
        line = b""
        while not line.endswith(b"\n"):
            if not (piece := self._port.recv(64)):
                raise DevError(f"the guest stopped\n{self.last_words()}")
            line += piece
        return line
