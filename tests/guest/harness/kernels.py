# SPDX-License-Identifier: Apache-2.0
"""Debian's stock kernels, unpacked into the cache and never installed on the host."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tests.guest.harness.apt import PrivateApt, debian_archive
from tests.tools.paths import CACHE, DevError, locked

META_PACKAGES = {"6.1": "linux-image-amd64", "6.12": "linux-image-6.12-amd64"}
# Every guest test runs on these, and keywall.ko is built for them.
SERIES = tuple(META_PACKAGES)
# Chosen tests run on these too.
CLOUD, NEWEST = OTHERS = ("6.12-cloud", "newest")
ALL = SERIES + OTHERS

CLOUD_PACKAGE = "linux-image-6.12-cloud-amd64"
CLOUD_SOURCE = "linux-source-6.12"
NEWEST_SUITE = "trixie-backports"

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


def _download(packages: Sequence[str], directory: Path) -> list[Path]:
    # As root, apt would otherwise warn that its own user can't write here.
    apt = ["apt-get", "download", "-qq", "-o", "APT::Sandbox::User=root"]
    subprocess.run([*apt, *packages], cwd=directory, check=True)
    return list(directory.glob("*.deb"))


def _dependency(package: str, prefix: str) -> str:
    listing = subprocess.check_output(
        ["apt-cache", "depends", package], text=True, env={**os.environ, "LC_ALL": "C"}
    )
    found = re.search(rf"Depends: ({prefix}\S+)", listing)
    if not found:
        raise DevError(f"apt knows no {prefix}* for {package}; is bookworm-security a source?")
    return found[1]


def _fetch_into(home: Path, series: str) -> Kernel:
    if series == NEWEST:
        return _fetch_newest(home)
    if series == CLOUD:
        return _add_9p(_fetch_with_headers(home, CLOUD_PACKAGE))
    return _fetch_with_headers(home, META_PACKAGES[series])


def _fetch_with_headers(home: Path, meta_package: str) -> Kernel:
    image = _dependency(meta_package, "linux-image-")
    kernel = Kernel(home / image.removeprefix("linux-image-"))
    headers = kernel.headers.name
    packages = [image, headers]
    packages += [_dependency(headers, prefix) for prefix in ("linux-headers-", "linux-kbuild-")]
    _unpack_all(kernel, lambda downloads: _download(packages, downloads))
    relocate_headers(kernel)
    return kernel


def _fetch_newest(home: Path) -> Kernel:
    """Without its headers, which need a later Debian's compiler."""
    sources = home / "sources.list"
    sources.write_text(f"deb {debian_archive()} {NEWEST_SUITE} main\n")
    apt = PrivateApt(home / "apt", {"Dir::Etc::SourceList": sources, "Dir::Etc::SourceParts": "-"})
    apt.update()
    listing = apt.run("apt-cache", "depends", "--recurse", "--important", "linux-image-amd64")
    parts = dict(re.findall(r"^linux-(image|base|binary|modules)-(\d\S+)$", listing, re.MULTILINE))
    if "image" not in parts:
        raise DevError(f"apt knows no kernel in {NEWEST_SUITE}")
    kernel = Kernel(home / parts["image"])

    def download_parts(downloads: Path) -> list[Path]:
        packages = [f"linux-{part}-{release}" for part, release in parts.items()]
        apt.run("apt-get", "download", "-qq", *packages, cwd=downloads)
        return list(downloads.glob("*.deb"))

    _unpack_all(kernel, download_parts)
    kernel.image.parent.mkdir(exist_ok=True)
    kernel.image.unlink(missing_ok=True)
    kernel.image.symlink_to(kernel.modules / "vmlinuz")
    return kernel


def _add_9p(kernel: Kernel) -> Kernel:
    """The cloud flavour leaves out the file system by which a guest sees the host's files."""
    options = ("CONFIG_NET_9P=m", "CONFIG_NET_9P_VIRTIO=m", "CONFIG_9P_FS=m")
    with tempfile.TemporaryDirectory(dir=kernel.root.parent) as name:
        work = Path(name)
        (archive,) = _download([CLOUD_SOURCE], work)
        subprocess.run(["dpkg-deb", "-x", archive, work], check=True)
        tar = ["tar", "-xf", f"usr/src/{CLOUD_SOURCE}.tar.xz"]
        folders = [f"{CLOUD_SOURCE}/{folder}/9p" for folder in ("fs", "net")]
        subprocess.run([*tar, *folders], cwd=work, check=True)
        tree = work / CLOUD_SOURCE
        (tree / "Kbuild").write_text("obj-m += net/9p/ fs/9p/\n")
        make = ["make", "-s", "-C", str(kernel.headers), f"M={tree}", *options]
        subprocess.run([*make, "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules"], check=True)
        for module in tree.rglob("*.ko"):
            shutil.copy(module, kernel.modules / "kernel")
    return kernel


def _unpack_all(kernel: Kernel, download_to: Callable[[Path], list[Path]]) -> None:
    print(f"dev: fetching Linux {kernel.release}", file=sys.stderr)
    shutil.rmtree(kernel.root, ignore_errors=True)
    (kernel.root / "usr/lib").mkdir(parents=True)
    (kernel.root / "lib").symlink_to("usr/lib")
    with tempfile.TemporaryDirectory(dir=kernel.root.parent) as downloads:
        for archive in download_to(Path(downloads)):
            unpack(archive, kernel.root)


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
