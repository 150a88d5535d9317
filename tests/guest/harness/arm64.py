# SPDX-License-Identifier: Apache-2.0
"""An emulated arm64 machine with no network and no disk, which runs shell scripts in turn."""

import base64
import re
import shutil
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tests.guest.harness import arm64_packages
from tests.guest.harness.kernel_log import warnings_in
from tests.guest.harness.kernels import Kernel
from tests.tools.job import POLL_SECONDS, Job
from tests.tools.paths import DevError

WITHOUT_PAUTH = "cortex-a72"
# The architecture's own cipher is very slow to emulate.
WITH_PAUTH = "max,pauth-impdef=on,sve=off"

CROSS_LIBRARIES = Path("/usr/aarch64-linux-gnu/lib")
CMDLINE = (
    "console=ttyAMA0 loglevel=5 panic=-1 oops=panic cryptomgr.notests",
    # A busy host stops the guest's CPUs for seconds. That is no fault of the guest's.
    "nowatchdog rcupdate.rcu_cpu_stall_timeout=120",
)
VERDICT = re.compile(r"^verdict:(\d+):(\d+):(\S*?):(\S*?):$", re.MULTILINE)


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: str
    stderr: str


@dataclass(frozen=True)
class Arm64Machine:
    kernel: Kernel
    cpu: str = WITHOUT_PAUTH
    cpus: int = 2
    count_instructions: bool = False  # the clock advances by a nanosecond for each instruction
    sysroot: Path | None = None  # where libraries come from, if not from the cross compiler
    systemd: bool = False  # boots Debian's systemd, with kmod, and runs the steps as a service

    def run(
        self, files: Mapping[str, Path], steps: Mapping[str, str], timeout: float = 600
    ) -> dict[str, Outcome]:
        """`files` are by their path in the guest. A hang, a warning or a lost verdict raises."""
        with Job() as job:
            self._write_initramfs(job.directory, files, list(steps.values()))
            job.start(self._qemu_command(), job.directory, {})
            deadline = time.monotonic() + timeout
            while job.running() and time.monotonic() < deadline:
                time.sleep(POLL_SECONDS)
            console = job.read("console").decode(errors="replace").replace("\r", "")
            outcomes = {
                list(steps)[int(number)]: Outcome(int(status), _text(stdout), _text(stderr))
                for number, status, stdout, stderr in VERDICT.findall(console)
            }
            missing = [name for name in steps if name not in outcomes]
            if warnings := warnings_in(console.splitlines()):
                problem = f"kernel warned: {warnings[0]}"
            elif missing or job.running():
                problem = f"steps {'hung' if job.running() else 'ended'} before {missing[:1]}"
            else:
                return outcomes
            log = VERDICT.sub("", console).strip()
            raise DevError(f"the arm64 guest's {problem}\n{log}\n{job.last_words()}")

    def _qemu_command(self) -> list[str]:
        command = ["qemu-system-aarch64", "-accel", "tcg,thread=single", "-nic", "none"]
        command += ["-nodefaults", "-no-user-config", "-no-reboot", "-display", "none"]
        command += ["-M", "virt", "-cpu", self.cpu, "-smp", str(self.cpus), "-m", "1G"]
        command += ["-icount", "shift=0,sleep=off"] if self.count_instructions else []
        command += ["-kernel", str(self.kernel.image), "-initrd", "initramfs"]
        return [*command, "-append", " ".join(CMDLINE), "-serial", "file:console"]

    def _with_libraries(self, files: Mapping[str, Path]) -> dict[str, Path]:
        folders = [CROSS_LIBRARIES]
        if self.sysroot:
            folders = [self.sysroot / top / "aarch64-linux-gnu" for top in ("lib", "usr/lib")]
        found = dict(files)
        # glibc loads libgcc_s by itself.
        wanted = ["ld-linux-aarch64.so.1", "libgcc_s.so.1"]
        wanted += [name for path in files.values() for name in _needed_by(path)]
        for name in wanted:
            if f"lib/{name}" not in found:
                path = next(folder / name for folder in folders if (folder / name).exists())
                found[f"lib/{name}"] = path
                wanted += _needed_by(path)
        return found

    def _write_initramfs(self, place: Path, files: Mapping[str, Path], scripts: list[str]) -> None:
        root = place / "root"
        busybox = arm64_packages.unpacked("busybox", ["busybox-static"]) / "bin/busybox"
        base = {"init": Path(__file__).with_name("arm64_init.sh"), "bin/busybox": busybox}
        if self.systemd:
            debian = arm64_packages.unpacked("systemd", ["systemd", "kmod"])
            shutil.copytree(debian, root, symlinks=True)
            base["etc/systemd/system/steps.service"] = Path(__file__).with_name(
                "arm64_steps.service"
            )
        for name, source in {**self._with_libraries(files), **base}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).unlink(missing_ok=True)
            shutil.copyfile(source, root / name)
            (root / name).chmod(0o644 if "systemd/" in name else 0o755)
        (root / "steps").mkdir()
        for number, script in enumerate(scripts):
            (root / "steps" / f"{number:03}").write_text(script)
        names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
        cpio = ["cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0", "-O", str(place / "initramfs")]
        subprocess.run(cpio, input=names.encode(), cwd=root, check=True)


def _text(encoded: str) -> str:
    return base64.b64decode(encoded).decode(errors="replace")


def _needed_by(path: Path) -> list[str]:
    listing = subprocess.run(["readelf", "-d", path], capture_output=True, text=True).stdout
    return re.findall(r"\(NEEDED\).*\[(.+)\]", listing)
