# SPDX-License-Identifier: Apache-2.0
"""Debian's arm64 packages, unpacked into the cache. The host's dpkg never hears of them."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from tests.guest.harness import kernels
from tests.guest.harness.apt import PrivateApt
from tests.guest.harness.kernels import Kernel
from tests.tools.paths import CACHE, locked

# Those of this Debian's own suite.
SERIES = tuple(name for name in kernels.SERIES if name != kernels.NEWEST)
HOME = CACHE / "arm64"
APT = PrivateApt(HOME / "apt", {"APT::Architecture": "arm64", "APT::Architectures": "arm64"})


def _cached(place: Path, fill: Callable[[Path], None]) -> Path:
    """Fills the folder unless that has been done. Old lists name missing files, so it updates."""
    done = place.with_name(f"{place.name}.done")
    if done.exists():
        return place
    with locked(APT.home):
        if not done.exists():
            print(f"dev: fetching {place.name} for arm64", file=sys.stderr)
            APT.update()
            shutil.rmtree(place, ignore_errors=True)
            place.mkdir(parents=True)
            fill(place)
            done.touch()
    return place


def _extract_image(archive: Path, kernel: Kernel) -> None:
    """Stops before the modules, which are most of the package and which the guest doesn't use."""
    tar = ["tar", "-x", "--occurrence", f"./{kernel.image.relative_to(kernel.root)}"]
    unpack = ["dpkg-deb", "--fsys-tarfile", str(archive)]
    with subprocess.Popen(unpack, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as deb:
        subprocess.run(tar, stdin=deb.stdout, cwd=kernel.root, check=True)


def kernel(series: str) -> Kernel:
    """The image, and headers that build modules with the host's Kbuild tools."""

    def fill(home: Path) -> None:
        meta = kernels.ORIGINS[series].package.replace("amd64", "arm64")
        image = kernels.image_package(APT, meta)
        fetched = Kernel(home / image.removeprefix("linux-image-"))
        headers = fetched.headers.name
        (fetched.root / "usr/lib/modules" / fetched.release).mkdir(parents=True)
        (fetched.root / "lib").symlink_to("usr/lib")
        with tempfile.TemporaryDirectory(dir=home) as name:
            downloads = Path(name)
            (common,) = APT.dependencies(headers, "linux-headers-")
            APT.run("apt-get", "download", "-qq", image, headers, common, cwd=downloads)
            for archive in kernels.download(APT.dependencies(headers, "linux-kbuild-"), downloads):
                if archive.name.startswith("linux-image-"):
                    _extract_image(archive, fetched)
                else:
                    kernels.unpack(archive, fetched.root)
        kernels.relocate_headers(fetched)

    (root,) = _cached(HOME / f"linux-{series}", fill).iterdir()
    return Kernel(root)


def unpacked(name: str, packages: Sequence[str]) -> Path:
    """A root that holds the packages and all that they depend on."""

    def fill(root: Path) -> None:
        with tempfile.TemporaryDirectory(dir=HOME) as downloads:
            options = ["-qq", "--download-only", "--no-install-recommends"]
            APT.run(
                "apt-get", "install", *options, f"-oDir::Cache::archives={downloads}", *packages
            )
            for archive in Path(downloads).glob("*.deb"):
                kernels.unpack(archive, root)
        for merged in (root / "bin", root / "lib", root / "sbin"):  # Since Debian 13.
            if not merged.exists():
                merged.symlink_to(f"usr/{merged.name}")
        for link in filter(Path.is_symlink, list(root.rglob("*"))):
            if (target := link.readlink()).is_absolute():
                link.unlink()
                link.symlink_to(os.path.relpath(root / target.relative_to("/"), link.parent))

    digest = hashlib.sha256(" ".join(packages).encode()).hexdigest()[:8]
    return _cached(HOME / f"{name}-{digest}", fill)
