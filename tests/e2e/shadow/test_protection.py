# SPDX-License-Identifier: Apache-2.0
"""`return-addresses: shadow` at run time. A control is the same program without the policy."""

import json
import os
import resource
import subprocess

import pytest

from tests.e2e.shadow.programs import (
    DIVERT,
    DIVERTED,
    ENVIRONMENT,
    LIBRARY,
    assert_stopped,
    in_the_guest_too,
    shadow_policy,
    shadowed,
)
from tests.support import KEYWALL, TESTBIN, background, keywall, run, wait_for

pytestmark = pytest.mark.needs_keys
both_modes = pytest.mark.parametrize("mode", ["all", "strict"])
CHANGED = "was returning with a changed "
WAYS = {
    **dict.fromkeys(["caller", "leaf", "tail", "overflow", "looping"], "return address"),
    **dict.fromkeys(["by-callee", "thread", "handler", "library"], "return address"),
    "rbp": "frame pointer",
}


def outcome(result):
    return result.returncode, result.stdout


@in_the_guest_too
@both_modes
def test_a_change_diverts_without_the_policy_and_is_stopped_with_it(backend, tmp_path, mode):
    program = TESTBIN / f"divert-{mode}"
    for way, what in WAYS.items():
        assert outcome(run(program, way, env=ENVIRONMENT)) == DIVERTED, way
        assert_stopped(shadowed(tmp_path, program, way), CHANGED + what)


def test_another_policy_leaves_return_addresses_alone(backend, tmp_path):
    policy = {"return-addresses": "unchanged", "jit": "deny"}
    assert outcome(shadowed(tmp_path, DIVERT, "caller", policy=policy)) == DIVERTED


@in_the_guest_too
def test_the_shadow_stack_can_be_read_but_not_written(backend, tmp_path):
    audited = shadowed(tmp_path, DIVERT, "both-copies", policy={"mode": "audit"})
    assert outcome(audited) == (42, "the shadow agrees\ndiverted\n")
    result = shadowed(tmp_path, DIVERT, "both-copies")
    assert result.stdout == "the shadow agrees\n"
    assert_stopped(result, r"wrote 0x\w+ in the shadow stack")


@both_modes
@pytest.mark.parametrize("way", ["caller", "leaf", "rbp"])
def test_audit_mode_reports_a_change_and_lets_it_through(backend, tmp_path, mode, way):
    result = shadowed(tmp_path, TESTBIN / f"divert-{mode}", way, policy={"mode": "audit"})
    assert outcome(result) == DIVERTED
    assert f"(audit only) {CHANGED}{WAYS[way]} from" in result.stderr


@in_the_guest_too
def test_strict_mode_has_no_instruction_at_which_a_change_takes_effect(backend, tmp_path):
    """One line for each kind of callee, and one letter for each instruction of the call."""
    usual = shadowed(tmp_path, DIVERT, "steps", check=True).stdout.split()
    strict = shadowed(tmp_path, TESTBIN / "divert-strict", "steps", check=True).stdout.split()
    assert [set(line) for line in usual] == [set(".DS")] * 4, usual
    assert [set(line) for line in strict] == [set(".S")] * 4, strict


@in_the_guest_too
@both_modes
def test_a_correct_program_notices_nothing(backend, tmp_path, mode):
    expected = run(TESTBIN / "ordinary-plain", check=True).stdout
    for line in ("exception 710", "backtrace 10", "cancel 5", "signals 0"):
        assert f"{line}\n" in expected
    program = TESTBIN / f"ordinary-{mode}"
    result = shadowed(tmp_path, program)
    assert (result.returncode, result.stdout, result.stderr) == (0, expected, "")


@pytest.mark.parametrize(
    ("limit", "value"),
    [(resource.RLIMIT_AS, 512 << 20), (resource.RLIMIT_STACK, resource.RLIM_INFINITY)],
    ids=["little-address-space", "unlimited-stack"],
)
def test_it_holds_under_limits_that_change_the_layout(backend, tmp_path, limit, value):
    # Threads' arenas would take 64 MiB each.
    options = {
        "preexec_fn": lambda: resource.setrlimit(limit, (value, value)),
        "env": {**ENVIRONMENT, "MALLOC_ARENA_MAX": "1"},
    }
    result = shadowed(tmp_path, TESTBIN / "ordinary-all", **options)
    assert outcome(result) == (0, run(TESTBIN / "ordinary-plain").stdout), result.stderr
    assert_stopped(shadowed(tmp_path, DIVERT, "thread", **options), CHANGED + "return address")


@in_the_guest_too
@pytest.mark.parametrize("kind", ["protect", "confine"])
def test_it_holds_inside_a_domain(backend, tmp_path, kind):
    (tmp_path / "profiles.d").mkdir(mode=0o755)
    profile = tmp_path / "profiles.d/libshadowed.so.yaml"
    profile.touch(0o644)
    profile.write_text("version: 1\nentries: [shadowed_sum, shadowed_divert, shadowed_slot]\n")
    policy = {"domains": {"inner": {kind: [str(LIBRARY)]}}}
    assert outcome(shadowed(tmp_path, DIVERT, "sum", policy=policy)) == (0, "2001000\n")
    assert_stopped(shadowed(tmp_path, DIVERT, "library", policy=policy), CHANGED + "return address")


@in_the_guest_too
def test_it_holds_in_an_entry_point_of_the_program(backend, tmp_path):
    policy = {"domains": {"inner": {"sdk": "program"}}}
    assert outcome(shadowed(tmp_path, TESTBIN / "entry-all", policy=policy)) == (0, "returned\n")
    result = shadowed(tmp_path, TESTBIN / "entry-all", "divert", policy=policy)
    assert_stopped(result, CHANGED + "return address")
    policy["return-addresses"] = "unchanged"
    assert outcome(shadowed(tmp_path, TESTBIN / "entry-all", "divert", policy=policy)) == DIVERTED


def test_a_callback_can_run_on_a_domains_stack(backend, tmp_path):
    policy = {"domains": {"inner": {"protect": [str(LIBRARY)]}}}
    result = shadowed(tmp_path, DIVERT, "sum", policy=policy, env={**ENVIRONMENT, "CALL_BACK": "1"})
    assert outcome(result) == (0, "2001042\n")


def test_the_shadow_of_a_closed_stack_is_closed(backend, tmp_path):
    def peek(outside):
        policy = {"domains": {"inner": {"protect": [str(LIBRARY)], "outside": outside}}}
        return shadowed(tmp_path, DIVERT, "peek", policy=policy)

    assert outcome(peek("read-only")) == (0, "1\n")
    assert_stopped(peek("no-access"), r"read 0x\w+ in the shadow stack")


@pytest.mark.parametrize("name", ["divert-plain", "entry-plain"])
def test_a_program_that_was_not_built_for_it_is_refused(backend, tmp_path, name):
    plain = TESTBIN / name
    result = shadowed(tmp_path, plain, "caller")
    assert outcome(result) == (125, "")
    assert f"{name} wasn't built for it; build it with CC=keywall-gcc" in result.stderr

    checked = keywall("check", shadow_policy(tmp_path, match={"programs": str(plain)}))
    assert checked.returncode == 1
    assert f"{plain} wasn't built for shadow; build it with CC=keywall-gcc" in checked.stderr
    keywall("check", shadow_policy(tmp_path, match={"programs": str(DIVERT)}), check=True)


def test_an_ordinary_library_runs_uncovered(backend, tmp_path):
    plain = {**ENVIRONMENT, "LIBRARY": str(TESTBIN / "libshadowed-plain.so")}
    assert outcome(shadowed(tmp_path, DIVERT, "library", env=plain)) == DIVERTED


def test_status_counts_the_covered_functions_of_the_loaded_files(backend, tmp_path):
    command = (KEYWALL, "run", "--policy", shadow_policy(tmp_path), "--", DIVERT, "stay")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with background(*command, env=ENVIRONMENT, **pipes) as program:
        client = {**os.environ, "KEYWALL_RUNTIME_DIR": program.stdout.readline().strip()}
        assert program.stdout.readline() == "ready\n"

        def process():
            return json.loads(keywall("status", "--json", env=client).stdout)["processes"][0]

        first = process()
        own = first["covered_functions"]
        assert (first["return_addresses"], first["level"], own > 20) == ("shadow", "basic", True)
        assert f"]: shadow, {own} functions covered\n" in keywall("status", env=client).stdout
        for count in (own + 4, own):
            print(file=program.stdin, flush=True)
            assert program.stdout.readline() == "ready\n"
            wait_for(lambda count=count: process()["covered_functions"] == count, timeout=20)
