# SPDX-License-Identifier: Apache-2.0
"""Debian's source packages, from the machine's own apt sources, cached beside the kernels."""

import tempfile
from pathlib import Path

from tests.support import run
from tests.tools.paths import CACHE, locked

SOURCES = CACHE / "sources"
KEYRING = "[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"


def _apt_for_sources(root: Path, security: bool) -> list[str]:
    """An apt-get with lists of its own, since the machine's may have no deb-src lines."""
    (root / "lists/partial").mkdir(parents=True)
    listing = "$(REPO_URI) $(RELEASE) $(COMPONENT)"
    targets = ("apt-get", "indextargets", "--format", listing, "Origin: Debian", "Component: main")
    only = [] if security else ["Label: Debian"]
    lines = sorted(set(run(*targets, *only, check=True).stdout.splitlines()))
    (root / "sources.list").write_text("".join(f"deb-src {KEYRING} {line}\n" for line in lines))
    settings = [f"Etc::SourceList={root}/sources.list", "Etc::SourceParts=/nonexistent"]
    settings += [f"State::Lists={root}/lists", f"Cache={root}"]
    apt = ["apt-get", *(f"-oDir::{setting}" for setting in settings)]
    run(*apt, "update", check=True)
    return apt


def fetch(package: str, *, tar_only: bool = False, security: bool = True) -> Path:
    """The folder with the package's .dsc and archives, or only upstream's. Don't write there."""
    folder = SOURCES / (f"{package}-upstream" if tar_only else package)
    options = ["--download-only", "--tar-only"] if tar_only else ["--download-only"]
    with locked(SOURCES):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=SOURCES) as name:
                files = Path(name, "files")
                files.mkdir()
                apt = _apt_for_sources(Path(name), security)
                run(*apt, "source", *options, package, cwd=files, check=True)
                files.rename(folder)
    return folder


def unpack(package: str, target: Path, *, security: bool = True) -> Path:
    """Makes `target` the package's source tree, with Debian's patches and any security update."""
    (description,) = fetch(package, security=security).glob("*.dsc")
    run("dpkg-source", "--no-copy", "--extract", description, target, check=True)
    return target
