# SPDX-License-Identifier: Apache-2.0
"""apt, for packages that the host's dpkg never hears of."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from tests.tools.paths import DevError


def debian_sources() -> list[str]:
    """Debian's own entries among this machine's sources."""
    return _targets("deb $(REPO_URI) $(RELEASE) $(COMPONENT)", "Origin: Debian")


def debian_archive() -> str:
    """The address of the main archive, which holds every suite but the security updates."""
    if addresses := _targets("$(REPO_URI)", "Label: Debian"):
        return addresses[0]
    raise DevError("apt knows no Debian archive; add one to its sources, and run apt-get update")


def _targets(form: str, condition: str) -> list[str]:
    query = ["apt-get", "indextargets", "--format", form, condition, "Identifier: Packages"]
    return list(dict.fromkeys(subprocess.check_output(query, text=True).splitlines()))


class Apt:
    """Asks and downloads, but never installs."""

    def __init__(self, settings: Mapping[str, object]) -> None:
        # As root, apt would otherwise warn that its own user can't write to the folder.
        self._settings: dict[str, object] = {"APT::Sandbox::User": "root", **settings}

    def run(self, tool: str, *arguments: object, cwd: Path | None = None) -> str:
        command = [tool, *(f"-o{name}={value}" for name, value in self._settings.items())]
        command += map(str, arguments)
        environment = {**os.environ, "LC_ALL": "C"}
        return subprocess.check_output(command, cwd=cwd, text=True, env=environment)

    def dependencies(self, package: str, start: str) -> list[str]:
        """The direct ones whose names start with that regular expression."""
        return re.findall(rf"Depends: ({start}\S+)", self.run("apt-cache", "depends", package))


HOST_APT = Apt({})


class PrivateApt(Apt):
    """Nothing is installed in it. Unless the settings say otherwise, it has the host's sources."""

    def __init__(self, home: Path, settings: Mapping[str, object]) -> None:
        self.home = home
        own = {
            "Acquire::Languages": "none",
            "Acquire::GzipIndexes": "false",
            "Acquire::IndexTargets::deb::DEP-11::DefaultEnabled": "false",
            "Dir::Cache": home,
            "Dir::Cache::pkgcache": "packages.bin",
            "Dir::State": home,
            "Dir::State::status": os.devnull,
        }
        super().__init__({**own, **settings})

    def update(self) -> None:
        (self.home / "lists/partial").mkdir(parents=True, exist_ok=True)
        self.run("apt-get", "update", "-qq", "-oAPT::Update::Post-Invoke-Success=")
