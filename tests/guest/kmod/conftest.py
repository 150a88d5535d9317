# SPDX-License-Identifier: Apache-2.0
"""keywall.ko stays loaded from one test here to the next, and each starts without a policy."""

import pytest

from tests.guest.kmod import modules
from tests.guest.kmod.device import PKK, PKS, Device


@pytest.fixture(scope="package")
def _unloaded_afterwards():
    yield
    if modules.is_loaded("keywall"):
        modules.unload("keywall")


@pytest.fixture
def device(request, _unloaded_afterwards):
    if not modules.is_loaded("keywall"):
        modules.load("keywall")
    device = Device()
    if "kind" in request.fixturenames:
        assert device.state().backend == {"pks": PKS, "pkk": PKK}[request.getfixturevalue("kind")]
    yield device
    if modules.is_loaded("keywall"):
        device.lift()
        device.events()


@pytest.fixture
def selftest(device):
    """The selftest module with no region of its own."""
    with modules.loaded("keywall_selftest"):
        yield


@pytest.fixture
def subject():
    with modules.loaded("keywall_subject"):
        yield modules.SUBJECT
