# SPDX-License-Identifier: Apache-2.0
"""The scenarios of tests/e2e/suites/test_edge_cases.py that the hooks have a part in."""

import json

import pytest

from tests.e2e.suites.test_edge_cases import DOMAINS, PROGRAM
from tests.support import keywall, run

pytestmark = pytest.mark.machine(kernel="6.12")


@pytest.fixture(scope="module")
def daemon(module_daemon):
    policy = {"version": 1, "backend": "pku", "match": {"programs": [str(PROGRAM)]}}
    module_daemon.install(json.dumps({**policy, "domains": DOMAINS}))
    return module_daemon


@pytest.mark.parametrize(
    "scenario",
    [
        "bad_signal_pointers",
        "bad_process_arguments",
        "closed_altstack caught",
        "signals_back_to_back",
        "state_after_a_handler",
        "spawn_with_variables 10000",
        "spawn_actions",
        "spawn_leaves_memory_alone",
    ],
)
def test_a_scenario_ends_as_it_does_natively(daemon, public_tmp, scenario):
    unmatched = public_tmp / "native"
    run("cp", PROGRAM, unmatched, check=True)
    native = run(unmatched, *scenario.split(), check=True)
    earlier = daemon.events()
    result = keywall("run", "--", PROGRAM, *scenario.split(), check=True)
    assert (result.stdout, result.stderr) == (native.stdout, "")
    assert daemon.events() == earlier


@pytest.mark.parametrize(
    ("scenario", "error", "detail"),
    [
        ("user_dispatch", "EINVAL", "PR_SET_SYSCALL_USER_DISPATCH"),
        ("read_ldt", "ENOSYS", "modify_ldt"),
    ],
)
def test_what_cannot_work_gets_an_error_a_line_and_an_event(daemon, scenario, error, detail):
    result = keywall("run", "--", PROGRAM, scenario, check=True)
    assert result.stdout == f"{error}\n"
    assert "was refused" in result.stderr
    assert daemon.events()[-1]["detail"] == detail
