# SPDX-License-Identifier: Apache-2.0
import pytest

from tests.tools.package import package


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    """The .deb files of this tree, by the package's name."""
    archives = package(1, tmp_path_factory.mktemp("packages"))
    return {archive.name.partition("_")[0]: archive for archive in archives}
