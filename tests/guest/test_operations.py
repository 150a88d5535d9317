# SPDX-License-Identifier: Apache-2.0
"""The monitor's operations under the hooks, where it also installs the program's filters."""

import json

from tests.e2e.monitor.test_operations import PROGRAM, WITH_KEYS, assert_all_answered, bad_requests
from tests.support import keywall


def test_each_operation_turns_bad_arguments_down(system_daemon):
    match = {"programs": [str(PROGRAM)]}
    policy = {"version": 1, "match": match, "jit": "inspect", "domains": WITH_KEYS}
    system_daemon.install(json.dumps(policy))
    assert_all_answered(keywall("run", "--", *bad_requests("hooks")))
