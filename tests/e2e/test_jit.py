# SPDX-License-Identifier: Apache-2.0
"""Under "jit: inspect", memory that is writable and executable at once is served by turns."""

import signal

import pytest

from tests.e2e.protected import USER, assert_unchanged, threads_allowed, under
from tests.support import TESTBIN, run

pytestmark = [pytest.mark.both_places, pytest.mark.machine(kernel="6.12")]

DOMAINS = {"subject": {"protect": [str(TESTBIN / "libsubject.so")]}}
KEYS = {"tls": {"tls-keys": ["/etc/ssl/private/none.key"]}}
LUA = """
local sum = 0
for i = 1, 200000 do sum = sum + i % 7 end
print(sum, jit.status(), require("jit.util").traceinfo(1) ~= nil)
"""


@pytest.fixture
def protected(tmp_path, backend):
    def protected(*command, jit="inspect", domains=DOMAINS):
        policy = {"jit": jit, **(threads_allowed(backend) or {})}
        return under(tmp_path, backend, domains, *command, policy=policy)

    return protected


@pytest.mark.parametrize(
    "scenario", ["jit_turns", "jit_threads", "jit_rights_change", "jit_writes_next_page"]
)
def test_generated_code_runs_as_it_does_natively(protected, scenario):
    assert_unchanged(protected, USER, scenario)
    refused = protected(USER, scenario, jit="deny")
    assert refused.stdout == "refused\n" and "jit: inspect" in refused.stderr


def test_code_that_the_program_has_made_read_only_stays_so(protected):
    for result in (run(USER, "jit_made_read_only"), protected(USER, "jit_made_read_only")):
        assert (result.returncode, result.stdout) == (-signal.SIGSEGV, "7\n")


@pytest.mark.parametrize(
    "scenario", ["jit_shared", "jit_moved", "jit_self_writing", "jit_self_writing_across_pages"]
)
def test_what_cannot_be_served_by_turns_is_refused_with_the_remedy(protected, scenario):
    assert run(USER, scenario, check=True).stdout not in ("", "refused\n")
    result = protected(USER, scenario)
    assert result.stdout in ("", "refused\n") and "unsafe: [writable-code]" in result.stderr


def test_pcre2_compiles_its_patterns(protected, tmp_path):
    cases = "".join(f"/^(a|b){{{count}}}$/jitverify\n {'a' * count}\n c\n\n" for count in (1, 5, 9))
    (tmp_path / "cases").write_text(cases)
    command = ("pcre2test", "-q", tmp_path / "cases")
    assert "(JIT)" in run(*command, check=True).stdout
    assert protected(*command, domains=KEYS).stdout == run(*command).stdout
    assert "(JIT)" not in protected(*command, domains=KEYS, jit="deny").stdout


def test_luajit_compiles_its_loops(protected):
    command = ("luajit", "-e", LUA)
    assert run(*command, check=True).stdout.endswith("true\n")
    assert protected(*command, domains=KEYS).stdout == run(*command).stdout
