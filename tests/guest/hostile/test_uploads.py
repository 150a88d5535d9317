# SPDX-License-Identifier: Apache-2.0
"""The demo's service, with a bad upload after each ten good ones from each of 8 clients."""

import pytest

from tests.guest.hostile.uploads import under_load

pytestmark = [pytest.mark.machine(kernel="6.12"), pytest.mark.timeout(1800)]


@pytest.mark.parametrize("violations", [200, pytest.param(10_000, marks=pytest.mark.long)])
def test_no_wrong_reply_and_no_growth(violations):
    load = under_load(violations)
    assert load.wrong == 0
    assert load.turned_down < 8 * violations  # Each other worker has at most one request.
    assert load.grown_kibibytes < 256  # Each worker's stack deepens once, when it first recovers.
