# SPDX-License-Identifier: Apache-2.0
"""Debian's podman and containerd. The host unpacks them, and only the guest installs them."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.guest.containers.images import make_images
from tests.guest.harness.apt import Apt
from tests.support import background, run, wait_for
from tests.tools.paths import CACHE, locked

HOME = CACHE / "engines"


def fetch_engines():
    make_images()
    with locked(HOME):
        if (HOME / "root").exists():
            return
        print("dev: fetching podman and containerd", file=sys.stderr)
        (HOME / "archives/partial").mkdir(parents=True, exist_ok=True)
        apt = Apt({"Dir::Cache::archives": HOME / "archives", "Debug::NoLocking": "true"})
        only = ("--download-only", "--reinstall", "--no-install-recommends")
        apt.run("apt-get", "install", "-qq", *only, "podman", "containerd")
        for archive in HOME.glob("archives/*.deb"):
            subprocess.run(["dpkg-deb", "-x", archive, HOME / "partial"], check=True)
        (HOME / "partial").rename(HOME / "root")


def install_engines():
    """Their state goes on tmpfs, which an overlay can have above it."""
    for folder in (HOME / "root").iterdir():
        run("cp", "-rsn", f"{folder}/.", f"/{folder.name}/")
    for state in ("/var/lib/containers", "/var/lib/containerd", "/var/lib/kubelet", "/var/tmp"):
        Path(state).mkdir(exist_ok=True)
        run("mount", "-t", "tmpfs", "-o", "size=90%,mode=755", "state", state, check=True)
    run("mount", "--make-rshared", "/", check=True)


@contextmanager
def containerd(directory, settings='disabled_plugins = ["io.containerd.grpc.v1.cri"]'):
    (directory / "containerd.toml").write_text(f"version = 2\n{settings}")
    command = ("containerd", "--config", directory / "containerd.toml")
    with (directory / "containerd.log").open("w") as log, background(*command, stderr=log):
        wait_for(lambda: run("ctr", "version").returncode == 0, "containerd")
        yield
