# SPDX-License-Identifier: Apache-2.0
"""As tests/e2e/suites/test_other_suites.py, with the hooks. Their events are differences too."""

import json

import pytest

from tests.e2e.suites import comparison, glibc
from tests.support import keywall

pytestmark = [
    pytest.mark.long,
    pytest.mark.timeout(3000),
    pytest.mark.host_first(call=glibc.build),
    pytest.mark.machine(kernel="6.12", boot="other-suites"),
]


@pytest.mark.parametrize("suite", comparison.SUITES)
def test_only_the_listed_tests_differ(module_daemon, public_tmp, suite):
    launcher = comparison.make_launcher(public_tmp)
    keys = {**comparison.POLICY, "backend": "pku", "match": {"programs": [str(launcher)]}}
    module_daemon.install(json.dumps(keys))
    # As for a service: the variables alone, since `keywall run` takes a guest a second each time.
    variables = keywall("run", "--", launcher, env={}, check=True).stdout.splitlines()
    comparison.compare(suite, launcher, ("env", *variables), "hooks", module_daemon.events)
