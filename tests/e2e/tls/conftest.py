# SPDX-License-Identifier: Apache-2.0
import ssl

import pytest

from tests.e2e.tls.site import Site

# These need what OpenSSL 3.5 added. On Debian 12: ./dev --system trixie test --tls
collect_ignore = ["test_openssl_3_5.py"] if ssl.OPENSSL_VERSION_INFO < (3, 5) else []


@pytest.fixture
def site(public_tmp):
    return Site(public_tmp)


@pytest.fixture(params=[False, True], ids=["private-keys", "session-keys"])
def session_keys(request):
    return request.param
