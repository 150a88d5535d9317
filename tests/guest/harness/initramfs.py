# SPDX-License-Identifier: Apache-2.0
"""The guest's initramfs: busybox, two scripts, and the modules that reach the host's files."""

import hashlib
import lzma
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.guest.harness.kernels import Kernel
from tests.tools.paths import locked

HERE = Path(__file__).parent
FILES = {"init": HERE / "init.sh", "job.sh": HERE / "job.sh", "bin/busybox": Path("/bin/busybox")}
MODULES = ("virtio_pci", "9pnet_virtio", "9p", "overlay")


def initramfs_for(kernel: Kernel) -> Path:
    """Cached by content, because checkouts at different commits share the cache."""
    digest = hashlib.sha256(Path(__file__).read_bytes())
    for source in FILES.values():
        digest.update(source.read_bytes())
    image = kernel.root / "initramfs" / f"{digest.hexdigest()[:16]}.cpio"
    with locked(image.parent):
        if not image.exists():
            partial = image.with_suffix(".partial")
            partial.write_bytes(_archive(kernel))
            partial.rename(image)
    return image


def _modules_in_load_order(kernel: Kernel) -> list[Path]:
    query = ["modprobe", "--show-depends", "-C", "/dev/null", "-d", str(kernel.root)]
    listing = subprocess.check_output([*query, "-S", kernel.release, "-a", *MODULES], text=True)
    paths = [
        Path(line.removeprefix("insmod ").strip())
        for line in listing.splitlines()
        if line.startswith("insmod ")
    ]
    return list(dict.fromkeys(paths))


def _archive(kernel: Kernel) -> bytes:
    """Nothing in it is compressed: an emulated CPU would have to undo that at every boot."""
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        (root / "bin").mkdir()
        (root / "modules").mkdir()
        for name, source in FILES.items():
            shutil.copyfile(source, root / name)
            (root / name).chmod(0o755)
        for position, module in enumerate(_modules_in_load_order(kernel)):
            code = module.read_bytes()
            if module.suffix == ".xz":
                code = lzma.decompress(code)
            (root / "modules" / f"{position:02}-{module.name.split('.')[0]}.ko").write_bytes(code)
        names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
        cpio = ["cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0"]
        return subprocess.check_output(cpio, input=names.encode(), cwd=root)
