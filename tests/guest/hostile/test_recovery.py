# SPDX-License-Identifier: Apache-2.0
"""`on-violation: fail`. The control is the same policy without it, where the process ends."""

import re
import signal

import pytest

from tests.e2e.protected import under
from tests.guest.hostile.rig import FAILS, LENT, PROFILE, USER, domain, write_profile

pytestmark = [pytest.mark.machine(kernel="6.12"), pytest.mark.also_on("newest")]


@pytest.fixture
def confined(tmp_path):
    def run_confined(*scenario, keys=FAILS, profile=PROFILE, **options):
        write_profile(tmp_path, profile)
        return under(tmp_path, "pku", domain(keys), USER, *scenario, **options)

    return run_confined


@pytest.mark.parametrize("way", ["write", "abort", "exit", "divide", "recurse", "trap"])
def test_the_call_fails_and_the_next_has_a_fresh_instance(confined, way):
    assert confined("ends_by", way, keys=LENT).returncode == -signal.SIGSEGV
    result = confined("ends_by", way)
    assert (result.returncode, result.stdout) == (0, "5 -1 1\n" * 2)
    assert re.fullmatch(r'(keywall: .* domain "hostile".*\n){2}', result.stderr), result.stderr


@pytest.mark.parametrize(
    ("scenario", "output"),
    [
        ("old_objects", "-1 -1 1 0\n"),
        ("in_a_callback", "-1 1 its own, -1 2\n"),
        ("stuck_threads", "-1\n-1\n"),
        ("after_a_fork", "7 1\n"),
        ("a_worker_crashes", "-1 1\n"),
        ("no_page_is_hidden", "1\n"),
    ],
)
def test_what_shared_the_instance_fails_cleanly(confined, scenario, output):
    result = confined(scenario)
    assert (result.returncode, result.stdout) == (0, output), result.stderr


def test_a_flood_is_bounded_in_memory_and_in_lines(confined):
    result = confined("flood")
    assert int(result.stdout) < 32  # KiB
    assert 20 <= result.stderr.count("\n") < 60


def test_a_function_with_no_error_value_still_ends_the_process(confined):
    assert confined("no_error_value").stdout == "-1\n"
    result = confined(
        "no_error_value", profile=PROFILE.replace("returns: i64 fails -1", "returns: i64")
    )
    assert (result.returncode, result.stdout) == (-signal.SIGSEGV, "")
    assert "hostile_over_read" in result.stderr and 'add "fails VALUE"' in result.stderr


def test_audit_mode_runs_it_to_the_end(confined):
    result = confined("write", policy={"mode": "audit"})
    assert result.stdout == "reached\n" and "(audit only) wrote" in result.stderr


def test_a_version_1_profile_lends_its_buffers(confined):
    profile = "{version: 1, functions: {hostile_over_read: {1: in size(2)}}}"
    assert confined("over_read", keys={}, profile=profile).stdout == "reached\n"
    result = confined("over_read", keys=LENT, profile=profile)
    assert result.stdout == "" and "read past the end of a buffer, at parameter 1" in result.stderr
