# SPDX-License-Identifier: Apache-2.0
"""Fixtures for the host and the guest. The plugin supplies the markers and `backend`."""

import tempfile
import textwrap
from pathlib import Path

import pytest

pytest_plugins = ["tests.tools.pytest_plugin"]


@pytest.fixture
def write_policy(tmp_path):
    """write_policy(text, name, directory) dedents the YAML and returns the file's path."""

    def write(text, name="policy", directory=tmp_path):
        directory.mkdir(parents=True, exist_ok=True)
        path = directory / f"{name}.yaml"
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    return write


@pytest.fixture
def public_tmp():
    """Unlike tmp_path, a directory that any user can enter, short enough for a socket's path."""
    with tempfile.TemporaryDirectory(prefix="kw-", dir="/tmp") as name:
        Path(name).chmod(0o755)
        yield Path(name)
