# SPDX-License-Identifier: Apache-2.0
"""./dev package: builds the Debian packages and the chart's image from a copy of the tree."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.tools.build import compiler_options
from tests.tools.node_image import VERSION, write_node_image
from tests.tools.paths import BUILD, CORES, ROOT, locked, project_files

PACKAGES = BUILD / "packages"
WORKSHOP = BUILD / "packaging-tree"


def _copy_tree(tree: Path) -> None:
    shutil.rmtree(tree, ignore_errors=True)
    for source in project_files():
        copy = tree / source.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source, copy)
    shutil.copytree(tree / "packaging/debian", tree / "debian")
    control = tree / "debian/control"
    control.write_text(control.read_text().replace("@gcc@", os.readlink("/usr/bin/gcc")))


def package(jobs: int = CORES, destination: Path = PACKAGES) -> list[Path]:
    """The tree and its flags mirror those of ./dev build, so ccache has every object already."""
    tree = WORKSHOP / "keywall"
    environment = {
        **os.environ,
        "CCACHE_BASEDIR": str(tree),
        "KEYWALL_CMAKE_OPTIONS": " ".join(compiler_options()),
    }
    with locked(WORKSHOP):
        for stale in WORKSHOP.glob("*keywall*_*"):
            stale.unlink()
        _copy_tree(tree)
        command = ["dpkg-buildpackage", "--build=binary", "--no-sign", "--no-pre-clean"]
        command += [f"--jobs={jobs}"]
        subprocess.run(command, cwd=tree, env=environment, stdout=sys.stderr, check=True)
        shutil.rmtree(destination, ignore_errors=True)
        destination.mkdir()
        for result in WORKSHOP.glob("*keywall*_*"):
            shutil.move(result, destination)
        write_node_image(tree / "build", destination / f"keywall-image_{VERSION}.tar")
    return sorted(destination.glob("*.deb"))
