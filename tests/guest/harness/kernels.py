# SPDX-License-Identifier: Apache-2.0
"""Debian's stock kernels, unpacked into the cache and never installed on the host."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from tests.guest.harness.apt import HOST_APT, Apt, PrivateApt, debian_archive
from tests.tools.paths import CACHE, DEBIAN, DevError, locked


class Origin(NamedTuple):
    suite: str
    package: str


NEWEST = "newest"
CLOUD = "6.12-cloud"
SOURCE = "linux-source-6.12"
_OF_DEBIAN_13 = {
    "6.1": Origin("bookworm", "linux-image-amd64"),
    "6.12": Origin("trixie", "linux-image-amd64"),
    CLOUD: Origin("trixie", "linux-image-cloud-amd64"),
    NEWEST: Origin("trixie-backports", "linux-image-amd64"),
}
_OF_DEBIAN_12 = {
    **_OF_DEBIAN_13,
    "6.12": Origin("bookworm", "linux-image-6.12-amd64"),
    CLOUD: Origin("bookworm", "linux-image-6.12-cloud-amd64"),
}
ORIGINS = _OF_DEBIAN_12 if DEBIAN == "bookworm" else _OF_DEBIAN_13
ALL = tuple(ORIGINS)
# Every guest test runs on these, and keywall.ko is built for them: a kernel's headers need the
# compiler of its own Debian. Chosen tests run on the others too.
SERIES = tuple(name for name in ALL if name != CLOUD and ORIGINS[name].suite.startswith(DEBIAN))
OTHERS = tuple(name for name in ALL if name not in SERIES)

# Hardware that the guest lacks: most of the package's size, and of depmod's time.
UNUSED_MODULES = ("sound", "drivers/gpu", "drivers/media", "drivers/net/*/*", "drivers/scsi/*/*")

Result = TypeVar("Result")


@dataclass(frozen=True)
class Kernel:
    """The files of one kernel's packages, under a root of their own."""

    root: Path

    @property
    def release(self) -> str:
        return self.root.name

    @property
    def image(self) -> Path:
        return self.root / "boot" / f"vmlinuz-{self.release}"

    @property
    def modules(self) -> Path:
        """Laid out as /lib/modules/RELEASE, so build/ in it is what `make -C` takes."""
        return self.root / "lib/modules" / self.release

    @property
    def headers(self) -> Path:
        return self.root / "usr/src" / f"linux-headers-{self.release}"


def fetch(series: str) -> Kernel:
    """Returns the cached kernel of a series; with none, fetches the one Debian ships today."""
    if series not in ALL:
        raise DevError(f'"{series}" is not a supported kernel; use one of {", ".join(ALL)}')
    home = CACHE / "kernels" / series
    current = home / "current"
    with locked(home):
        if not current.exists():
            kernel = _retry_after_update(lambda: _fetch_into(home, series))
            subprocess.run(["depmod", "-b", kernel.root, kernel.release], check=True)
            current.unlink(missing_ok=True)
            current.symlink_to(kernel.release)
    return Kernel(current.resolve())


def fetch_all() -> list[Kernel]:
    with ThreadPoolExecutor() as pool:
        return list(pool.map(fetch, SERIES))


def download(packages: Sequence[str], directory: Path) -> list[Path]:
    return _retry_after_update(lambda: _download(packages, directory))


def _retry_after_update(attempt: Callable[[], Result]) -> Result:
    """Debian drops a kernel when the next comes out, so old lists name missing files."""
    try:
        return attempt()
    except (subprocess.CalledProcessError, DevError):
        sudo = ["sudo"] if os.geteuid() else []
        subprocess.run([*sudo, "apt-get", "update", "-qq"], check=True)
        return attempt()


def _download(packages: Sequence[str], directory: Path, apt: Apt = HOST_APT) -> list[Path]:
    apt.run("apt-get", "download", "-qq", *packages, cwd=directory)
    return list(directory.glob("*.deb"))


def _apt_for(suite: str, home: Path) -> Apt:
    if suite == DEBIAN:
        return HOST_APT
    sources = home / "sources.list"
    sources.write_text(f"deb {debian_archive()} {suite} main\n")
    apt = PrivateApt(home / "apt", {"Dir::Etc::SourceList": sources, "Dir::Etc::SourceParts": "-"})
    apt.update()
    return apt


def with_parts(apt: Apt, package: str) -> list[str]:
    """A kernel's image or headers, and the packages that Debian has split off from it."""
    parts = apt.dependencies(package, r"linux-(?:base|binary|modules|headers|kbuild)-\d")
    return [package, *(name for part in parts for name in with_parts(apt, part))]


def image_package(apt: Apt, meta_package: str) -> str:
    for image in apt.dependencies(meta_package, "linux-image-"):
        return image
    raise DevError(f"apt knows no kernel for {meta_package}; are the security updates a source?")


def _fetch_into(home: Path, series: str) -> Kernel:
    origin = ORIGINS[series]
    apt = _apt_for(origin.suite, home)
    image = image_package(apt, origin.package)
    kernel = Kernel(home / image.removeprefix("linux-image-"))
    has_headers = origin.suite.startswith(DEBIAN)
    packages = with_parts(apt, image)
    packages += with_parts(apt, kernel.headers.name) if has_headers else []

    print(f"dev: fetching Linux {kernel.release}", file=sys.stderr)
    shutil.rmtree(kernel.root, ignore_errors=True)
    (kernel.root / "usr/lib").mkdir(parents=True)
    (kernel.root / "lib").symlink_to("usr/lib")
    with tempfile.TemporaryDirectory(dir=home) as downloads:
        for archive in _download(packages, Path(downloads), apt):
            unpack(archive, kernel.root)
    if not kernel.image.exists():  # Since Linux 7, a maintainer script puts it there.
        kernel.image.parent.mkdir(exist_ok=True)
        kernel.image.unlink(missing_ok=True)
        kernel.image.symlink_to(kernel.modules / "vmlinuz")
    if has_headers:
        relocate_headers(kernel)
    if series == CLOUD:
        _add_9p(kernel)
    return kernel


def _add_9p(kernel: Kernel) -> None:
    """The cloud flavour leaves out the file system by which a guest sees the host's files."""
    options = ("CONFIG_NET_9P=m", "CONFIG_NET_9P_VIRTIO=m", "CONFIG_9P_FS=m")
    with tempfile.TemporaryDirectory(dir=kernel.root.parent) as name:
        work = Path(name)
        (archive,) = _download([SOURCE], work)
        subprocess.run(["dpkg-deb", "-x", archive, work], check=True)
        tar = ["tar", "-xf", f"usr/src/{SOURCE}.tar.xz"]
        folders = [f"{SOURCE}/{folder}/9p" for folder in ("fs", "net")]
        subprocess.run([*tar, *folders], cwd=work, check=True)
        tree = work / SOURCE
        (tree / "Kbuild").write_text("obj-m += net/9p/ fs/9p/\n")
        make = ["make", "-s", "-C", str(kernel.headers), f"M={tree}", *options]
        subprocess.run([*make, "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules"], check=True)
        for module in tree.rglob("*.ko"):
            shutil.copy(module, kernel.modules / "kernel")


def unpack(archive: Path, root: Path) -> None:
    excludes = [f"--exclude=*/modules/*/kernel/{name}" for name in UNUSED_MODULES]
    tar = ["tar", "-x", "--keep-directory-symlink", "--no-same-owner", "-C", str(root), *excludes]
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", archive], stdout=subprocess.PIPE) as deb:
        subprocess.run(tar, stdin=deb.stdout, check=True)
    if deb.returncode:
        raise DevError(f"{archive.name} is damaged")


def relocate_headers(kernel: Kernel) -> None:
    makefile = kernel.headers / "Makefile"
    makefile.write_text(makefile.read_text().replace("/usr/src/", f"{kernel.root}/usr/src/"))
    (common,) = kernel.headers.parent.glob("linux-headers-*-common")
    for name, target in (("build", kernel.headers), ("source", common)):
        (kernel.modules / name).unlink(missing_ok=True)
        (kernel.modules / name).symlink_to(target)
