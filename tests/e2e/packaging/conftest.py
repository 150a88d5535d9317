# SPDX-License-Identifier: Apache-2.0
import pytest

from tests.tools.package import package


@pytest.fixture(scope="session")
def packages():
    """The .deb files of this tree, by the package's name."""
    return {archive.name.partition("_")[0]: archive for archive in package(jobs=1)}
