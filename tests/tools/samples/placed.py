# SPDX-License-Identifier: Apache-2.0
"""Tests with each kind of marker, for tests/e2e/test_harness.py to plan."""

import pytest

from tests.support import cpu_has, inside_guest


@pytest.mark.both_places
def test_everywhere(backend):
    assert backend == "mprotect" or cpu_has("ospke")


@pytest.mark.both_places
@pytest.mark.machine(kernel="6.1", cpu="pku=off", cmdline="pti=on")
def test_on_a_variant():
    assert not inside_guest() or (cpu_has("pti") and not cpu_has("ospke"))


@pytest.mark.both_places
@pytest.mark.also_on("6.1", "6.12-cloud", "newest")
def test_chosen():
    assert not inside_guest() or cpu_has("ospke")


@pytest.mark.long
def test_long():
    assert not inside_guest()
