# SPDX-License-Identifier: Apache-2.0
import shutil

import pytest

from tests.guest.hooks.driver import Driver
from tests.guest.system import remove_pins
from tests.support import TESTBIN


@pytest.fixture(scope="module")
def loaded_hooks():
    try:
        driver = Driver()
        yield driver
        driver.kill()
    finally:
        remove_pins()


@pytest.fixture
def hooks(loaded_hooks):
    """The hooks, with no policy and no unread event."""
    loaded_hooks.apply()
    loaded_hooks.events()
    return loaded_hooks


@pytest.fixture
def copy_probe(public_tmp):
    def copy(name, source="hook_probe"):
        return shutil.copy(TESTBIN / source, public_tmp / name)

    return copy


@pytest.fixture
def probe(hooks, copy_probe):
    """A probe that matches a policy."""
    path = copy_probe("probe")
    hooks.match(path)
    return path


@pytest.fixture
def control(copy_probe):
    """The same program, at a path that matches nothing."""
    return copy_probe("control")
