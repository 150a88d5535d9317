# SPDX-License-Identifier: Apache-2.0
"""A fresh Debian of this machine's release, with systemd and servers, as a cached disk."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.guest.harness.apt import debian_sources
from tests.tools.paths import CACHE, DEBIAN, locked

PACKAGES = ("systemd-sysv", "nginx", "redis-server", "curl", "openssl", "kmod", "procps")
SIZE = "3G"


@dataclass(frozen=True)
class DebianRoot:
    home: Path

    @property
    def image(self) -> Path:
        return self.home / "root.ext4"

    def copy_archives(self, package: str, directory: Path) -> None:
        """Copies the file that a package was installed from, so that it can be reinstalled."""
        for archive in self.home.glob(f"archives/{package}_*.deb"):
            shutil.copy(archive, directory)

    def copy_dependencies(self, archives: Sequence[Path], directory: Path) -> None:
        """Copies what apt needs to install the archives there, and the image lacks."""
        store = self.home / "dependencies"
        with locked(store):
            (store / "partial").mkdir(exist_ok=True)
            options = {
                "Dir::State::status": self.home / "status",
                "Dir::Cache::archives": store,
                "Dir::Cache::pkgcache": "",
                "Dir::Cache::srcpkgcache": "",
                "Debug::NoLocking": "true",
                "APT::Sandbox::User": "root",
            }
            apt = ["apt-get", "install", "-qq", "--download-only", "--no-install-recommends"]
            apt += [f"-o{name}={value}" for name, value in options.items()]
            subprocess.run([*apt, *archives], stdout=sys.stderr, check=True)
            for archive in store.glob("*.deb"):
                shutil.copy(archive, directory)


def fetch(*more_packages: str) -> DebianRoot:
    packages = (*PACKAGES, *more_packages)
    digest = hashlib.sha256(" ".join((DEBIAN, *packages, SIZE)).encode()).hexdigest()
    root = DebianRoot(CACHE / "debian" / digest[:16])
    with locked(root.home):
        if not root.image.exists():
            _make(root, packages)
    return root


def _make(root: DebianRoot, packages: Sequence[str]) -> None:
    print("dev: making a Debian root", file=sys.stderr)
    sudo = ["sudo"] if os.geteuid() else []
    tree, partial = root.home / "tree", root.image.with_suffix(".partial")
    remove_tree = [*sudo, "rm", "-rf", "--one-file-system", str(tree)]
    subprocess.run(remove_tree, check=True)
    (root.home / "archives").mkdir(exist_ok=True)

    command = [*sudo, "mmdebstrap", "--quiet", "--variant=apt", f"--include={','.join(packages)}"]
    command += ["--dpkgopt=force-unsafe-io"]
    command += ['--customize-hook=cp "$1"/var/cache/apt/archives/*.deb archives/']
    command += ['--customize-hook=cp "$1"/var/lib/dpkg/status status']
    subprocess.run([*command, DEBIAN, tree, *debian_sources()], cwd=root.home, check=True)

    partial.write_bytes(b"")
    mke2fs = [*sudo, "mke2fs", "-q", "-t", "ext4", "-d", str(tree), str(partial), SIZE]
    subprocess.run(mke2fs, stdout=sys.stderr, check=True)
    subprocess.run(remove_tree, check=True)
    partial.rename(root.image)
