# SPDX-License-Identifier: Apache-2.0
"""stress-ng and glibc's tests end alike with and without a policy, but for what the docs list."""

import json

import pytest

from tests.e2e.protected import threads_allowed
from tests.e2e.suites import comparison, glibc
from tests.support import KEYWALL

pytestmark = [pytest.mark.long, pytest.mark.timeout(1800), pytest.mark.host_first(call=glibc.build)]


@pytest.mark.parametrize("suite", comparison.SUITES)
def test_only_the_listed_tests_differ(public_tmp, backend, suite):
    policy = public_tmp / "policy.yaml"
    keys = {**comparison.POLICY, "backend": backend, **(threads_allowed(backend) or {})}
    policy.write_text(json.dumps(keys))
    protection = (KEYWALL, "run", "--policy", policy, "--")
    comparison.compare(suite, comparison.make_launcher(public_tmp), protection, backend)
