# SPDX-License-Identifier: Apache-2.0
"""The folders of daemon/ include each other in one direction only."""

import re
import shutil

from tests.support import ROOT

# Each may include only those before it.
LAYERS = (
    *("base", "systemd", "policy", "keys", "verify", "kernel", "service", "api"),
    *("discover", "rollout", "run", "doctor", "headers", "learn", "cli", "keywalld", "runc"),
)


def upward_includes(daemon):
    found = []
    for path in sorted(daemon.glob("*/**/*.*")):
        name = path.relative_to(daemon)
        allowed = LAYERS[: LAYERS.index(name.parts[0]) + 1]
        folders = re.findall(r'^#include ["<](?:daemon|\.\.)/(\w+)/', path.read_text(), re.M)
        found += [f"{name} includes {folder}/" for folder in folders if folder not in allowed]
    return found


def test_no_folder_includes_a_later_one():
    assert upward_includes(ROOT / "daemon") == []


def test_an_include_of_a_later_folder_is_found(tmp_path):
    daemon = shutil.copytree(ROOT / "daemon", tmp_path / "daemon")
    (daemon / "service/new.h").write_text('#include "daemon/api/server.h"\n')
    assert upward_includes(daemon) == ["service/new.h includes api/"]
