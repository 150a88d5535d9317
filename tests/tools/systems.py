# SPDX-License-Identifier: Apache-2.0
"""./dev --system: runs a verb in the root of another Debian release."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from tests.guest.harness.apt import debian_archive
from tests.tools.paths import BUILD, CACHE, ROOT, locked

SYSTEMS = ("trixie", "forky")
AS_ROOT = ["sudo", "--preserve-env"] if os.geteuid() else []
# Takes the root, then pairs of a source and its place, "--" and the command. A chroot wouldn't do:
# the kernel allows no user namespace in one.
ENTER = """
    set -e
    root=$1; shift
    mount --bind "$root" "$root"
    while [ "$1" != -- ]; do
        [ -e "$root$2" ] || if [ -d "$1" ]; then mkdir -p "$root$2"; else touch "$root$2"; fi
        mount --rbind "$1" "$root$2"; shift 2
    done
    shift
    pivot_root "$root" "$root/mnt"
    umount --lazy /mnt
    exec "$@"
"""


def _root_of(system: str) -> Path:
    home = CACHE / "systems" / system
    root, partial = home / "root", home / "partial"
    with locked(home):
        if not root.exists():
            print(f"dev: making a root of Debian {system}", file=sys.stderr)
            subprocess.run([*AS_ROOT, "rm", "-rf", "--one-file-system", partial], check=True)
            make = ["mmdebstrap", "--quiet", "--variant=apt", "--dpkgopt=force-unsafe-io"]
            make += ["--include=git,mount", system, str(partial), debian_archive()]
            subprocess.run([*AS_ROOT, *make], check=True)
            partial.rename(root)
    return root


def run_in(system: str, arguments: Sequence[str]) -> int:
    """The checkout keeps its path. build/SYSTEM stands in for build/. The root has its cache."""
    root = _root_of(system)
    (BUILD / system).mkdir(parents=True, exist_ok=True)
    git = ["git", "rev-parse", "--path-format=absolute", "--git-common-dir"]
    history = subprocess.check_output(git, cwd=ROOT, text=True).strip()
    same = ["/dev", "/proc", "/sys", "/etc/hosts", "/etc/resolv.conf", ROOT, history]
    binds = [*(path for path in same for _ in range(2)), BUILD / system, BUILD]
    # The rest of this machine's environment would name tools that the root lacks.
    variables = ["HOME=/root", "PATH=/usr/bin:/usr/sbin", "LANG=C.UTF-8"]
    variables += [f"CI={os.environ['CI']}"] if "CI" in os.environ else []
    inside = ["env", "-i", "-C", os.getcwd(), *variables, ROOT / "dev", *arguments]
    enter = ["unshare", "--mount", "sh", "-c", ENTER, "-", root, *binds, "--"]
    return subprocess.run([*AS_ROOT, *map(str, enter + inside)]).returncode
