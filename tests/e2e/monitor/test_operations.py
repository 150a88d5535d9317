# SPDX-License-Identifier: Apache-2.0
"""The monitor's operations, asked for by a caller that means harm."""

import pytest

from tests.e2e.protected import assert_stopped, under
from tests.support import TESTBIN, monitor_symbols

PROGRAM = TESTBIN / "bad-requests"
DOMAINS = {"subject": {"protect": [str(TESTBIN / "libsubject.so")]}, "own": {"sdk": "program"}}
WITH_KEYS = {**DOMAINS, "z": {"confine": ["libz.so.1"]}}


def bad_requests(setting):
    return [PROGRAM, monitor_symbols()["kw_monitor_call"][0], setting]


def assert_all_answered(result):
    assert result.stdout == "every request was answered\n", result
    assert_stopped(result, "read")


@pytest.mark.both_places
def test_each_operation_turns_bad_arguments_down(backend, tmp_path):
    command = bad_requests(backend)
    domains = WITH_KEYS if backend == "pku" else DOMAINS
    assert_all_answered(under(tmp_path, backend, domains, *command, policy={"jit": "inspect"}))
