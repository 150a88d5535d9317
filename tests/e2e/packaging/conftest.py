# SPDX-License-Identifier: Apache-2.0
import pytest

from tests.tools.package import package
from tests.tools.paths import DEBIAN

# The release was for Debian 12 alone.
collect_ignore = [] if DEBIAN == "bookworm" else ["test_release_upgrade.py"]


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    """The .deb files of this tree, by the package's name."""
    archives = package(1, tmp_path_factory.mktemp("packages"))
    return {archive.name.partition("_")[0]: archive for archive in archives}
