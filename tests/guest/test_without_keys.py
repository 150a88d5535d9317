# SPDX-License-Identifier: Apache-2.0
"""What happens on a CPU without protection keys."""

import pytest

from tests.e2e.protected import SECRET, USER, assert_stopped, under
from tests.support import PYTHON, ROOT, TESTBIN, cpu_has, run

SUBJECT = {"subject": {"protect": [str(TESTBIN / "libsubject.so")]}}

pytestmark = pytest.mark.machine(kernel="6.1", cpu="pku=off,pks=off")


def test_without_keys_pku_is_refused_and_auto_still_protects(tmp_path):
    assert not cpu_has("ospke")
    refused = under(tmp_path, "pku", SUBJECT, USER, "read", "heap")
    assert (refused.returncode, refused.stdout) == (125, "")
    assert len(refused.stderr.splitlines()) == 1 and "protection keys" in refused.stderr
    assert run(USER, "read", "heap").stdout == f"{SECRET}\n"
    assert_stopped(under(tmp_path, "auto", SUBJECT, USER, "read", "heap"), "read")
    assert under(tmp_path, "auto", SUBJECT, USER, "storm", 0).stdout == "lost 0\n"


@pytest.mark.timeout(600)
def test_without_keys_the_demo_holds(tmp_path):
    result = run(PYTHON, ROOT / "examples/demo/demo.py", cwd=tmp_path, check=True)
    assert "mprotect" in result.stdout and "Every step did what it should." in result.stdout
