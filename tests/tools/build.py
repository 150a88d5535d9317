# SPDX-License-Identifier: Apache-2.0
"""./dev build: configures build/ for development and runs Ninja."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence

from tests.guest.harness import kernels
from tests.tools.paths import BUILD, CORES, ROOT, locked


def compiler_options() -> list[str]:
    """CMake's options that another build must share, to share ccache's results."""
    launcher = "ccache" if shutil.which("ccache") else ""
    launchers = [f"-DCMAKE_{language}_COMPILER_LAUNCHER={launcher}" for language in ("C", "CXX")]
    return ["-DKEYWALL_WERROR=ON", *launchers]


def _configure() -> None:
    kernel_dirs = ";".join(str(kernel.modules) for kernel in kernels.fetch_all())
    options = ["-DKEYWALL_TESTS=ON", f"-DKEYWALL_KERNEL_DIRS={kernel_dirs}", *compiler_options()]

    stamp = BUILD / "dev-options"
    wanted = "\n".join(options)
    if stamp.exists() and stamp.read_text() == wanted and (BUILD / "build.ninja").exists():
        return
    cmake = ["cmake", "-S", str(ROOT), "-B", str(BUILD), "-G", "Ninja", "--log-level=WARNING"]
    subprocess.run([*cmake, *options], stdout=sys.stderr, check=True)
    stamp.write_text(wanted)


def build(targets: Sequence[str] = (), jobs: int = CORES) -> None:
    with locked(BUILD):
        _configure()
        ninja = ["ninja", "-C", str(BUILD), f"-j{jobs}", *targets]
        # With paths relative to the checkout, all checkouts share ccache's results.
        environment = {**os.environ, "CCACHE_BASEDIR": str(ROOT)}
        subprocess.run(ninja, stdout=sys.stderr, env=environment, check=True)
