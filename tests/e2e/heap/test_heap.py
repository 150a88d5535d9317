# SPDX-License-Identifier: Apache-2.0
"""A domain's heap in a real process, on each back end."""

import pytest

from tests.e2e.protected import threads_allowed, under
from tests.support import TESTBIN

pytestmark = pytest.mark.both_places

MIB = 1024


@pytest.fixture
def trade(backend, tmp_path):
    def start(scenario, policy=None, **rule):
        domains = {"trader": {"protect": [str(TESTBIN / "libtrader.so")], **rule}}
        command = (TESTBIN / "trader-user", scenario)
        result = under(tmp_path, backend, domains, *command, policy=policy, check=True)
        return [int(word) for word in result.stdout.split()]

    return start


def test_freed_memory_serves_other_sizes_and_goes_back_to_the_kernel(trade):
    *hoards, freed = trade("hoards")
    assert len(hoards) == 6
    assert all(24 * MIB <= resident < 40 * MIB for resident in hoards), hoards
    assert freed < 14 * MIB


def test_each_size_in_turn_can_fill_the_heap(trade):
    fitted = trade("fill", **{"max-size": "16MiB"})
    assert len(fitted) == 6
    assert all(12 * MIB < size <= 16 * MIB for size in fitted), fitted


def test_handlers_allocate_and_abandon_the_calls_that_they_interrupt(trade):
    assert trade("signals") == [400]


def test_a_child_allocates_after_a_fork_among_threads_that_do(trade, backend):
    assert trade("forks", policy=threads_allowed(backend)) == [20]


@pytest.mark.needs_keys
def test_a_confined_heap_takes_no_cache_from_a_thread_that_uses_it(tmp_path):
    profile = tmp_path / "profiles.d/libtrader.so.yaml"
    profile.parent.mkdir(0o755)
    profile.write_text("version: 1\nentries: [trader_trade, trader_hoard, trader_free_hoard]")
    domains = {"trader": {"confine": [str(TESTBIN / "libtrader.so")], "max-size": "32MiB"}}
    result = under(tmp_path, "pku", domains, TESTBIN / "trader-user", "purges")
    assert (result.returncode, result.stdout, result.stderr) == (0, "40\n", "")
