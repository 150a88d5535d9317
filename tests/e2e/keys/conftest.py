# SPDX-License-Identifier: Apache-2.0
import pytest

from tests.e2e.tls.site import Site


@pytest.fixture
def site(public_tmp):
    return Site(public_tmp / "site", workers=1)
