# SPDX-License-Identifier: Apache-2.0
"""./dev build --arm64: cross-builds into build/arm64."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from tests.guest.harness import arm64_packages
from tests.guest.harness.kernels import Kernel
from tests.tools.paths import BUILD, CORES, ROOT, locked

LIBRARIES = (
    "libbpf-dev",
    "libcli11-dev",
    "libelf-dev",
    "libexpected-dev",
    "libfmt-dev",
    "libgrpc++-dev",
    "libprotobuf-dev",
    "libssl-dev",
    "libsystemd-dev",
    "libyaml-cpp-dev",
    "libyaml-dev",
)


def sysroot() -> Path:
    return arm64_packages.unpacked("sysroot", LIBRARIES)


def _build(folder: Path, kernels: Sequence[Kernel], options: list[str], ninja: list[str]) -> Path:
    cmake = ["cmake", "-S", str(ROOT), "-B", str(folder), "-G", "Ninja", "--log-level=WARNING"]
    cmake += ["--toolchain", str(ROOT / "cmake/arm64-toolchain.cmake"), "-DKEYWALL_WERROR=ON"]
    cmake += [f"-DKEYWALL_KERNEL_DIRS={';'.join(str(kernel.modules) for kernel in kernels)}"]
    launcher = "ccache" if shutil.which("ccache") else ""
    cmake += [f"-DCMAKE_{language}_COMPILER_LAUNCHER={launcher}" for language in ("C", "CXX")]
    environment = {**os.environ, "CCACHE_BASEDIR": str(ROOT)}
    with locked(folder):
        for command in ([*cmake, *options], ["ninja", "-C", str(folder), *ninja]):
            subprocess.run(command, stdout=sys.stderr, env=environment, check=True)
    return folder


def build_monitor_and_module(series: str) -> Path:
    """These need no sysroot, and take seconds."""
    kernels = [arm64_packages.kernel(series)]
    return _build(BUILD / f"arm64-{series}", kernels, ["-DKEYWALL_COMMANDS=OFF"], ["-j1"])


def build_all(targets: Sequence[str] = (), jobs: int = CORES) -> Path:
    kernels = [arm64_packages.kernel(series) for series in arm64_packages.SERIES]
    options = [f"-DCMAKE_SYSROOT={sysroot()}"]
    return _build(BUILD / "arm64", kernels, options, [f"-j{jobs}", *targets])
