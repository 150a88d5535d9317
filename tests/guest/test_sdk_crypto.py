# SPDX-License-Identifier: Apache-2.0
"""A domain that holds a crypto library reaches `full` under the hooks, and signs there."""

import json
import os
import shutil
import subprocess

import pytest

from tests.e2e.keep import PROGRAMS, Requester
from tests.e2e.test_sdk_crypto import assert_passed, libraries
from tests.e2e.tokens import assert_signed, public_key_of
from tests.support import BUILD, KEYWALL, PYTHON, ROOT, background, run

pytestmark = pytest.mark.machine(kernel="6.12")
TOKENS = BUILD / "examples/tokens"
# A process of root's is never `full`.
LAUNCH = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", KEYWALL, "run", "--")


def assert_full(daemon, process, name):
    (listed,) = (one for one in daemon.processes() if one["pid"] == process.pid)
    (domain,) = listed["domains"]
    assert (domain["name"], domain["level"], domain["open_guards"]) == (name, "full", [])


@pytest.mark.parametrize(
    "command", [[TOKENS / "issue-tokens"], [PYTHON, ROOT / "examples/tokens/issue.py"]]
)
def test_the_tokens_domain_is_full(module_daemon, public_tmp, monkeypatch, command):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(BUILD / "lib"))
    (seed := public_tmp / "seed").write_bytes(os.urandom(32))
    program = shutil.copy(command[0], public_tmp)
    policy = (TOKENS / "tokens.yaml").read_text()
    module_daemon.install(f"{policy}match: {{programs: [{program}]}}\n")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with background(*LAUNCH, program, *command[1:], seed, **pipes) as process:
        print("alice", file=process.stdin, flush=True)
        token = process.stdout.readline().strip()
        assert_full(module_daemon, process, "tokens")
    assert_signed(token, "alice", public_key_of(seed), public_tmp)


def test_the_libcrypto_domain_is_full(module_daemon, public_tmp):
    program = PROGRAMS["library"]
    policy = {"version": 1, "match": {"programs": [str(program)]}}
    module_daemon.install(json.dumps({**policy, "domains": {"a": {"sdk": libraries("openssl")}}}))
    with Requester(*LAUNCH) as process:
        assert process.ask("a") == "success"
        assert_full(module_daemon, process, "a")
    public_tmp.chmod(0o777)
    assert_passed(run(*LAUNCH, program, "check", public_tmp / "key"))
    assert (public_tmp / "key.sig").stat().st_size > 64
