# SPDX-License-Identifier: Apache-2.0
import pytest

from tests.e2e.tls.site import Site


@pytest.fixture
def site(public_tmp):
    return Site(public_tmp)


@pytest.fixture(params=[False, True], ids=["private-keys", "session-keys"])
def session_keys(request):
    return request.param
