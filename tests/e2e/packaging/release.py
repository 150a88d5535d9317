# SPDX-License-Identifier: Apache-2.0
"""The packages of the first release, built from its commit and cached."""

import os
import shutil
import tempfile
from pathlib import Path

from tests.support import ROOT, run
from tests.tools.build import compiler_options
from tests.tools.paths import CACHE, locked

COMMIT = "d26e29f"


def packages() -> dict[str, Path]:
    home = CACHE / "releases" / COMMIT
    with locked(home.parent):
        if not home.exists():
            with tempfile.TemporaryDirectory(dir=home.parent) as name:
                _build(Path(name, "results/keywall"))
                Path(name, "results").rename(home)
    return {archive.name.partition("_")[0]: archive for archive in home.glob("*.deb")}


def _build(tree: Path) -> None:
    tree.mkdir(parents=True)
    run("git", "archive", "-o", tree / "source.tar", COMMIT, cwd=ROOT, check=True)
    run("tar", "xf", "source.tar", cwd=tree, check=True)
    shutil.copytree(tree / "packaging/debian", tree / "debian")
    variables = {"CCACHE_BASEDIR": str(tree), "KEYWALL_CMAKE_OPTIONS": " ".join(compiler_options())}
    command = ("dpkg-buildpackage", "--build=binary", "--no-sign", "--no-pre-clean")
    run(*command, cwd=tree, env={**os.environ, **variables}, check=True)
    shutil.rmtree(tree)
