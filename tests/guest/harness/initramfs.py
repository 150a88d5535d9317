# SPDX-License-Identifier: Apache-2.0
"""The guest's initramfs: busybox, two scripts, and the modules that reach the host's files."""

import hashlib
import lzma
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tests.guest.harness.kernels import Kernel
from tests.tools.paths import locked

HERE = Path(__file__).parent
MODULES = ("virtio_pci", "9pnet_virtio", "9p", "overlay")


def initramfs_for(
    kernel: Kernel, init: str = "init.sh", job: str = "job.sh", modules: Sequence[str] = MODULES
) -> Path:
    """Cached by content, because checkouts at different commits share the cache."""
    files = {"init": HERE / init, "job.sh": HERE / job, "bin/busybox": Path("/bin/busybox")}
    digest = hashlib.sha256(Path(__file__).read_bytes() + " ".join(modules).encode())
    for source in files.values():
        digest.update(source.read_bytes())
    image = kernel.root / "initramfs" / f"{digest.hexdigest()[:16]}.cpio"
    with locked(image.parent):
        if not image.exists():
            partial = image.with_suffix(".partial")
            partial.write_bytes(_archive(kernel, files, modules))
            partial.rename(image)
    return image


def _modules_in_load_order(kernel: Kernel, modules: Sequence[str]) -> list[Path]:
    query = ["modprobe", "--show-depends", "-C", "/dev/null", "-d", str(kernel.root)]
    listing = subprocess.check_output([*query, "-S", kernel.release, "-a", *modules], text=True)
    paths = [
        Path(line.removeprefix("insmod ").strip())
        for line in listing.splitlines()
        if line.startswith("insmod ")
    ]
    return list(dict.fromkeys(paths))


def _archive(kernel: Kernel, files: dict[str, Path], modules: Sequence[str]) -> bytes:
    """Nothing in it is compressed: an emulated CPU would have to undo that at every boot."""
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        (root / "bin").mkdir()
        (root / "modules").mkdir()
        for name, source in files.items():
            shutil.copyfile(source, root / name)
            (root / name).chmod(0o755)
        for position, module in enumerate(_modules_in_load_order(kernel, modules)):
            code = module.read_bytes()
            if module.suffix == ".xz":
                code = lzma.decompress(code)
            (root / "modules" / f"{position:02}-{module.name.split('.')[0]}.ko").write_bytes(code)
        names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
        cpio = ["cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0"]
        return subprocess.check_output(cpio, input=names.encode(), cwd=root)
