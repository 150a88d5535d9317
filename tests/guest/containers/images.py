# SPDX-License-Identifier: Apache-2.0
"""Images of Debian 12 and 13 with nginx and Python, which mmdebstrap makes once."""

import subprocess
import sys
from pathlib import Path

from tests.guest.harness.apt import debian_archive
from tests.tools.oci import write_image
from tests.tools.paths import CACHE, locked
from tests.tools.systems import AS_ROOT

HOME = CACHE / "images"
SUITES = ("bookworm", "trixie")
PACKAGES = "base-files,coreutils,dash,nginx-light,python3"
LEFT_OUT = ("/usr/share/doc", "/usr/share/locale", "/usr/share/man", "/usr/lib/*/gconv")
ACCOUNTS = """
    echo root:x:0:0::/:/bin/sh >>"$1"/etc/passwd
    echo nobody:x:65534:65534::/:/bin/sh >>"$1"/etc/passwd
    printf 'root:x:0:\\nnogroup:x:65534:\\n' >"$1"/etc/group
"""


def root_of(suite: str) -> Path:
    return HOME / suite


def archive_of(suite: str) -> Path:
    return HOME / f"{suite}.tar"


def name_of(suite: str) -> str:
    return f"localhost/{suite}:1"


def _make(suite: str) -> None:
    print(f"dev: making an image of Debian {suite}", file=sys.stderr)
    root = root_of(suite)
    subprocess.run([*AS_ROOT, "rm", "-rf", "--one-file-system", root], check=True)
    make = ["mmdebstrap", "--quiet", "--variant=extract", f"--include={PACKAGES}"]
    make += [f"--dpkgopt=path-exclude={path}/*" for path in LEFT_OUT]
    make += [f"--extract-hook={ACCOUNTS}", suite, str(root), debian_archive()]
    subprocess.run([*AS_ROOT, *make], check=True)
    layer = subprocess.check_output([*AS_ROOT, "tar", "-cC", root, "--exclude=./dev/*", "."])
    write_image(archive_of(suite), name_of(suite), layer, ["nginx", "-g", "daemon off;"])


def make_images() -> None:
    with locked(HOME):
        for suite in SUITES:
            if not archive_of(suite).exists():
                _make(suite)
