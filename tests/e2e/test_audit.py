# SPDX-License-Identifier: Apache-2.0
"""`mode: audit` reports each site once, with a count, and carries on. The control enforces."""

import re
import signal

import pytest

from tests.e2e.protected import SECRET, USER, assert_stopped, under
from tests.support import PYTHON, TESTBIN

AUDIT = {"mode": "audit"}
SUBJECT = {"subject": {"protect": [str(TESTBIN / "libsubject.so")]}}


@pytest.mark.both_places
def test_a_site_is_reported_once_with_its_count(backend, tmp_path):
    domains = {"subject": {"protect": [str(TESTBIN / "libdescribed.so")]}}
    command = (TESTBIN / "described-user", "read_often", 250)
    assert_stopped(under(tmp_path, backend, domains, *command), "read")
    result = under(tmp_path, backend, domains, *command, policy=AUDIT)
    assert (result.returncode, result.stdout) == (0, "250\n")
    first, total = result.stderr.splitlines()
    site = re.search(r'\(audit only\) read \S+ in domain "subject" \S+ (from \S+)$', first)
    assert total.endswith(f"had 250 violations in all {site[1]}")


def test_a_write_takes_effect(backend, tmp_path):
    result = under(tmp_path, backend, SUBJECT, USER, "write", "heap", policy=AUDIT)
    assert (result.returncode, result.stdout) == (0, "written\n")
    assert "(audit only) wrote" in result.stderr


def test_one_domain_reads_another(backend, tmp_path):
    domains = {**SUBJECT, "neighbour": {"protect": [str(TESTBIN / "libneighbour.so")]}}
    result = under(tmp_path, backend, domains, USER, "neighbour_reads", policy=AUDIT)
    assert (result.returncode, result.stdout) == (0, SECRET + "\n")
    assert "from libneighbour.so" in result.stderr


def test_a_denial_is_reported_and_allowed(backend, tmp_path):
    command = (PYTHON, "-c", "import mmap; mmap.mmap(-1, 4096, prot=7); print('mapped')")
    domains = {"z": {"protect": ["libz.so.1"]}}
    assert "PermissionError" in under(tmp_path, backend, domains, *command).stderr
    result = under(tmp_path, backend, domains, *command, policy=AUDIT)
    assert result.stdout == "mapped\n"
    assert "(audit only) was refused writable code" in result.stderr


def test_a_second_thread_is_reported_and_allowed(tmp_path):
    result = under(tmp_path, "mprotect", SUBJECT, USER, "thread", policy=AUDIT)
    assert result.stdout == "2\n"
    assert "(audit only) was refused a second thread" in result.stderr


def test_a_crash_and_a_trap_still_end_the_program(backend, tmp_path):
    crash = under(tmp_path, backend, SUBJECT, USER, "crash", policy=AUDIT)
    trap = under(tmp_path, backend, SUBJECT, "sh", "-c", "kill -TRAP $$", policy=AUDIT)
    assert (crash.returncode, trap.returncode) == (-signal.SIGSEGV, -signal.SIGTRAP)
