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


def _configure(with_tests: bool) -> None:
    stamp = BUILD / "dev-options"
    configured = stamp.exists() and (BUILD / "build.ninja").exists()
    if configured and not with_tests:
        return
    options = [f"-DKEYWALL_TESTS={'ON' if with_tests else 'OFF'}", *compiler_options()]
    if with_tests:
        kernel_dirs = ";".join(str(kernel.modules) for kernel in kernels.fetch_all())
        options.append(f"-DKEYWALL_KERNEL_DIRS={kernel_dirs}")

    wanted = "\n".join(options)
    if configured and stamp.read_text() == wanted:
        return
    cmake = ["cmake", "-S", str(ROOT), "-B", str(BUILD), "-G", "Ninja", "--log-level=WARNING"]
    subprocess.run([*cmake, *options], stdout=sys.stderr, check=True)
    stamp.write_text(wanted)


def build(targets: Sequence[str] = (), jobs: int = CORES, with_tests: bool = True) -> None:
    """Without the tests, a new build/ needs neither their packages nor the kernels."""
    with locked(BUILD):
        _configure(with_tests)
        ninja = ["ninja", "-C", str(BUILD), f"-j{jobs}", *targets]
        # With paths relative to the checkout, all checkouts share ccache's results.
        environment = {**os.environ, "CCACHE_BASEDIR": str(ROOT)}
        subprocess.run(ninja, stdout=sys.stderr, env=environment, check=True)
