# SPDX-License-Identifier: Apache-2.0
"""64 threads call four sdk domains, under timer signals and forks."""

import pytest

from tests.e2e.keep import PROGRAMS, domains
from tests.e2e.protected import under


@pytest.mark.timeout(900)
def test_a_million_calls_give_right_results_in_steady_memory(tmp_path):
    command = (PROGRAMS["library"], "stress", 1_000_000)
    result = under(tmp_path, "pku", domains(others="bcd"), *command)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    halfway, end = map(int, result.stdout.split())
    print(f"resident: {halfway} KiB halfway, {end} KiB at the end")
    # One byte lost in each call of the second half would be 488 KiB.
    assert end - halfway < 450
