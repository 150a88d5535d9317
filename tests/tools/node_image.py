# SPDX-License-Identifier: Apache-2.0
"""The image of the Helm chart's DaemonSet: Keywall, the libraries that it links, and busybox."""

import io
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from tests.tools.oci import write_image
from tests.tools.paths import ROOT

CHART = ROOT / "packaging/helm/keywall"
VERSION = re.findall(r'^appVersion: "(.*)"', (CHART / "Chart.yaml").read_text(), re.M)[0]
NAME = f"localhost/keywall:{VERSION}"
PROGRAMS = ("keywall", "keywalld", "keywall-runc")
LOADER = Path("/lib64/ld-linux-x86-64.so.2")


def _output(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def _libraries_of(program: Path) -> set[Path]:
    return set(map(Path, re.findall(r"=> (/\S+)", _output("ldd", program))))


def _add_licences(root: Path, files: set[Path]) -> None:
    owners = _output("dpkg-query", "-S", *(f"*/{file.resolve().name}" for file in files))
    for package in set(re.findall(r"^([^\s:]+)(?::amd64)?: ", owners, re.M)):
        notice = Path("usr/share/doc") / package / "copyright"
        _copy("/" / notice, root / notice)
    _copy(ROOT / "LICENSE", root / "usr/share/doc/keywall/copyright")
    shutil.copytree("/usr/share/common-licenses", root / "usr/share/common-licenses")


def _fill(root: Path, build: Path) -> None:
    installed = root.with_name("installed")
    _output("cmake", "--install", build, "--strip", "--prefix", installed)
    cache = (build / "CMakeCache.txt").read_text()
    zydis = Path(re.findall(r"^KEYWALL_ZYDIS_PATH:INTERNAL=(.*)", cache, re.M)[0])
    borrowed = {LOADER, zydis, Path("/bin/busybox")}
    for program in PROGRAMS:
        _copy(installed / "bin" / program, root / "usr/bin" / program)
        borrowed |= _libraries_of(installed / "bin" / program)
    for file in borrowed:
        _copy(file, root / file.relative_to("/"))
    _add_licences(root, borrowed)
    for file in (*installed.glob("lib/keywall/keywall-*"), zydis):
        _copy(file, root / "usr/lib/keywall" / file.name)
    shutil.copytree(installed / "share/keywall/profiles", root / "usr/share/keywall/profiles")
    _copy(ROOT / "packaging/helm/node.sh", root / "usr/bin/keywall-node")
    (root / "bin/sh").symlink_to("busybox")
    (root / "etc/keywall/policies.d").mkdir(parents=True)
    # On the node, keywall-runc needs its own libraries, whatever system that runs.
    node = root / "usr/lib/keywall-runc"
    node.mkdir()
    for file in (LOADER, *_libraries_of(installed / "bin/keywall-runc")):
        os.link(root / file.relative_to("/"), node / file.name)


def _as_roots(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    return member


def write_node_image(build: Path, archive: Path) -> None:
    layer = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=layer, mode="w") as output:
        _fill(Path(folder) / "root", build)
        output.add(Path(folder) / "root", ".", filter=_as_roots)
    write_image(archive, NAME, layer.getvalue(), ["keywall-node", "run"])
