# SPDX-License-Identifier: Apache-2.0
"""Fixtures for the guest."""

import shutil

import pytest

from tests.guest.system import SystemDaemon, remove_pins


@pytest.fixture
def system_daemon(public_tmp):
    """A running keywalld with its hooks and no policy. Nothing of it outlasts the test."""
    daemon = SystemDaemon(public_tmp)
    try:
        daemon.start()
        yield daemon
    finally:
        daemon.kill()
        remove_pins()
        shutil.rmtree("/run/keywall", ignore_errors=True)
