# SPDX-License-Identifier: Apache-2.0
"""A unit's drop-in allows each system call that Keywall adds to its program."""

import re

import pytest

from tests.e2e.daemon import running_daemon
from tests.e2e.keep import PROGRAMS, Requester, install
from tests.support import KEYWALL, ROOT, run


@pytest.fixture
def daemon(public_tmp, monkeypatch):
    yield from running_daemon(public_tmp, monkeypatch)


def calls_of_a_request(trace, *launcher):
    with Requester("strace", "-o", trace, *launcher) as process:
        answer = process.ask("a")
    of_the_program = trace.read_text().rpartition(f'execve("{PROGRAMS["library"]}"')[2]
    return answer, set(re.findall(r"(?m)^(\w+)\(", of_the_program))


def test_the_drop_in_allows_what_the_monitor_and_the_sdk_call(daemon, tmp_path):
    install(daemon)
    _, native = calls_of_a_request(tmp_path / "native")
    answer, protected = calls_of_a_request(tmp_path / "protected", KEYWALL, "run", "--")
    assert answer == "success" and {"connect", "memfd_create"} <= protected - native

    files = ("daemon/base/system_calls.h", "daemon/systemd/drop_in.cpp")
    source = "".join((ROOT / file).read_text() for file in files)
    listed = re.findall(r"\w+", " ".join(re.findall(r"(?s)_calls =(.*?);", source)))
    always = run("systemd-analyze", "syscall-filter", "@default", check=True).stdout.split()
    mseal = ["mseal", "syscall_0x1ce"]  # The drop-in adds it where systemd knows it.
    assert protected - native - {*listed, *always, *mseal} == set()
