# SPDX-License-Identifier: Apache-2.0
"""Fixtures for the guest."""

import pytest

from tests.guest.system import running_daemon


@pytest.fixture
def system_daemon():
    """A running keywalld with its hooks and no policy. Nothing of it outlasts the test."""
    with running_daemon() as daemon:
        yield daemon


@pytest.fixture(scope="module")
def module_daemon():
    """The same for a whole module, since the kernel takes seconds to verify the hooks."""
    with running_daemon() as daemon:
        yield daemon
