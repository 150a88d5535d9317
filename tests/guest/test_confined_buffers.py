# SPDX-License-Identifier: Apache-2.0
"""A confined library gives the native result or a violation. The controls run without Keywall."""

import pytest

from tests.e2e.libraries import outcome, with_test_profiles
from tests.e2e.protected import under
from tests.guest.test_confine import assert_died
from tests.support import TESTBIN, run

pytestmark = pytest.mark.machine(kernel="6.12")

USER = TESTBIN / "borrower-user"
DOMAINS = {"borrower": {"confine": [str(TESTBIN / "libborrower.so")], "max-size": "1MiB"}}


@pytest.fixture
def confined(tmp_path):
    with_test_profiles(tmp_path)
    return lambda *scenario: under(tmp_path, "pku", DOMAINS, USER, *scenario)


@pytest.mark.parametrize("seed", range(5))
def test_overlapping_shared_and_partly_written_buffers(confined, seed):
    assert outcome(confined("random_calls", seed)) == outcome(
        run(USER, "random_calls", seed, check=True)
    )


@pytest.mark.parametrize(
    ("scenario", "output"),
    [
        ("narrow_results", "341\n"),
        ("points_into_itself", "abc 3\n"),
        ("reenters", "ff 1\n1ff 2\n"),
        ("overstates", "1\n"),
        ("large_model", "1\n"),
        ("methods", "1 2 3\n1 1 1\n"),
    ],
)
def test_awkward_calls_give_the_native_result(confined, scenario, output):
    assert outcome(confined(scenario)) == outcome(run(USER, scenario)) == (0, output, "")


@pytest.mark.parametrize(
    ("scenario", "bare", "words"),
    [
        ("writes_its_input", "0\n", 'argument 2 of borrower_clear_both .* the rule "out SIZE'),
        ("struct_in_buffer", "1\n", "borrower_append .* overlap, at field 0 of argument 1"),
        ("wide_argument", "12\n", "passed over 64 bytes of stack arguments"),
    ],
)
def test_what_no_rule_covers_is_a_violation(confined, scenario, bare, words):
    assert run(USER, scenario).stdout == bare
    assert_died(confined(scenario), words)


@pytest.mark.parametrize("place", ["code", "constant", "variable", "exported"])
def test_a_function_that_is_called_by_a_pointer_runs_confined(confined, place):
    assert run(USER, "method_writes", place).stdout == "1\n"
    assert_died(confined("method_writes", place), 'outside confined domain "borrower"')
