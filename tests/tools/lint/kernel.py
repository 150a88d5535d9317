# SPDX-License-Identifier: Apache-2.0
"""The kernel's own linters, for kmod/."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from tests.guest.harness import arm64_packages, kernels
from tests.tools.lint.check import Check
from tests.tools.paths import CACHE, ROOT, locked

KMOD = ROOT / "kmod"
SCRIPTS = ("checkpatch.pl", "spelling.txt", "const_structs.checkpatch")

# Rules for code inside the kernel's tree, which one source for several kernels can't keep.
IGNORED = "LINUX_VERSION_CODE,CONSTANT_COMPARISON"


def _checkpatch() -> Path:
    """Debian ships it only in the kernel's source."""
    home = CACHE / "checkpatch"
    with locked(home):
        if not (home / "scripts").exists():
            print("dev: fetching checkpatch", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=home) as name:
                work = Path(name)
                (archive,) = kernels.download([kernels.SOURCE], work)
                subprocess.run(["dpkg-deb", "-x", archive, work], check=True)
                tar = ["tar", "-xf", f"usr/src/{kernels.SOURCE}.tar.xz", "--occurrence"]
                members = [f"{kernels.SOURCE}/scripts/{script}" for script in SCRIPTS]
                subprocess.run([*tar, *members], cwd=work, check=True)
                (work / kernels.SOURCE / "scripts").rename(home / "scripts")
    return home / "scripts/checkpatch.pl"


def _sparse_complaints(command: Sequence[str]) -> str:
    """Builds a copy, and leaves out what sparse says about the kernel's own headers."""
    with tempfile.TemporaryDirectory() as name:
        copy = shutil.copytree(KMOD, Path(name) / "kmod")
        result = subprocess.run([*command, f"M={copy}"], capture_output=True, text=True)
    output = (result.stdout + result.stderr).replace(f"{name}/", "").replace(f"{ROOT}/", "")
    if result.returncode:
        return output
    ours = [line for line in output.splitlines() if line.startswith("kmod/")]
    return "\n".join(line for line in ours if ": warning:" in line or ": error:" in line)


def kernel_checks(files: Sequence[Path]) -> Iterator[Check]:
    inputs = [path for path in KMOD.rglob("*") if path.is_file()]
    for_arm64 = [path for path in files if path.parent.name == "arm64"]
    targets = kernels.fetch_all() if len(for_arm64) < len(files) else []
    targets += [arm64_packages.kernel("6.12")] if for_arm64 else []
    for kernel in targets:
        make = ["make", "-s", "-C", str(kernel.headers), "C=2", f"KCFLAGS=-I{ROOT}", "modules"]
        yield Check(f"sparse {kernel.release}", make, inputs, _sparse_complaints)
    command = [str(_checkpatch()), "--no-tree", "--terse", "--show-types", f"--ignore={IGNORED}"]
    for path in files:
        name = str(path.relative_to(ROOT))
        yield Check(f"checkpatch {name}", [*command, "--file", name], [path])
