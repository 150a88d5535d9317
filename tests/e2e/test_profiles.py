# SPDX-License-Identifier: Apache-2.0
"""What each rule of a profile does. The control is the same run without Keywall or the profile."""

import re

import pytest

from tests.e2e.libraries import outcome, with_test_profiles
from tests.e2e.protected import SECRET, assert_stopped, threads_allowed, under
from tests.support import TESTBIN, keywall, run

USER = TESTBIN / "described-user"
LIBRARIES = [str(TESTBIN / "libdescribed.so"), str(TESTBIN / "libobjects.so")]


@pytest.fixture
def protected(backend, tmp_path):
    def start(scenario, profile=True, outside="no-access"):
        directory = tmp_path / f"{scenario}-{profile}"
        directory.mkdir()
        if profile:
            with_test_profiles(directory)
        domains = {"subject": {"protect": LIBRARIES, "outside": outside}}
        policy = threads_allowed(backend) if scenario == "thread_exit" else None
        return under(directory, backend, domains, USER, scenario, policy=policy)

    return start


@pytest.mark.parametrize("scenario", ["callback_reads", "field_callback_reads"])
def test_a_callback_leaves_the_domain(protected, scenario):
    assert protected(scenario, profile=False).stdout == SECRET + "\n"
    assert_stopped(protected(scenario), "read")


@pytest.mark.both_places
@pytest.mark.parametrize("outside", ["no-access", "read-only"])
def test_callbacks_pass_arguments_and_buffers_and_call_back_in(protected, outside):
    assert outcome(protected("callbacks", outside=outside)) == outcome(run(USER, "callbacks"))


@pytest.mark.parametrize("scenario", ["returned", "public_block"])
def test_the_program_reaches_what_the_profile_hands_it(protected, scenario):
    assert outcome(protected(scenario)) == outcome(run(USER, scenario, check=True))
    assert_stopped(protected(scenario, profile=False), "read")


def test_an_allocator_hook_is_overridden(protected):
    assert protected("hook", profile=False).stdout == SECRET + "\n"
    assert_stopped(protected("hook"), "read")


def test_audit_mode_reports_a_system_call_that_fails_on_closed_memory(backend, tmp_path):
    def calls(*words):
        domains = {"subject": {"protect": LIBRARIES}}
        command = (USER, "system_calls", *words)
        result = under(tmp_path, backend, domains, *command, policy={"mode": "audit"})
        # Since glibc 2.41, several of the calls share a site, and are counted under its first.
        repeats = sum(int(n) - 1 for n in re.findall(r"had (\d+) violations", result.stderr))
        kinds = re.findall(r"asked the kernel to (\w+)", result.stderr)
        return result.stdout, ["read"] * repeats + kinds

    assert run(USER, "system_calls").stdout == "000000"
    assert calls() == ("111111", ["read"] * 5 + ["write"])
    assert calls("wild") == ("111111", [])


def test_operator_new_allocates_in_the_domain(protected):
    assert run(USER, "operator_new").stdout == SECRET + "\n"
    assert_stopped(protected("operator_new"), "read")


def test_the_program_can_free_a_block_of_the_domain(protected):
    assert outcome(protected("free_private")) == (0, "freed\n", "")


@pytest.mark.both_places
@pytest.mark.parametrize("scenario", ["jump", "exception", "thread_exit"])
def test_leaving_nested_callbacks_early_closes_the_domain(protected, scenario):
    before, found, _ = run(USER, scenario, check=True).stdout.partition(SECRET)
    result = protected(scenario)
    assert found
    assert result.stdout == before
    assert_stopped(result, "read")


def check_profile(directory, text, mode=0o644):
    (directory / "profiles.d").mkdir(mode=0o755)
    profile = directory / "profiles.d/libz.so.1.yaml"
    profile.write_text(text)
    profile.chmod(mode)
    policy = directory / "policy.yaml"
    policy.write_text("version: 1\ndomains:\n  z:\n    protect: [libz.so.1]\n")
    result = keywall("check", policy)
    assert result.returncode == 1
    return result.stderr.removeprefix(f"{profile}:")


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("entries: [crc32, deflat]", "2:18", 'no function "deflat"; did you mean "deflate"?'),
        (
            "functions: {png_get_rows: {1: hook}}",
            "2:13",
            'no function "png_get_rows"; the profile is',
        ),
        ("functions: {zError: {returns: in zLength()}}", "2:31", 'no function "zLength"'),
        ("functions: {inflate: {1: out streem}}", "2:26", '"streem" is not under "structs"'),
        ("functions: {inflate: {1: callback x}}", "2:26", '"x" is not under "callbacks"'),
        ("functions: {inflate: {1: calback}}", "2:26", 'did you mean "callback"?'),
        ("functions: {inflate: {1: out}}", "2:26", "needs a size"),
        ("functions: {zError: {returns: string 4294967296}}", "2:31", "words left over"),
        ("functions: {inflate: {15: hook}}", "2:23", "from 1 to 14"),
        ("functions: {inflate: {1: out int(0)}}", "2:26", "no argument from 1 to 14"),
        ("functions: {inflate: {1: out zError()}}", "2:26", "only the size of a result"),
        ("functions: {inflate: {returns: hook}}", "2:32", "only a function's argument or a field"),
        ("structs: {s: {size: 16, fields: {16: hook}}}", "2:34", "from 0 to 8"),
        ("structs: {s: {size: 16, fields: {4: hook}}}", "2:34", "multiple of 8"),
        ("structs: {s: {size: 16, fields: {0: in size(12)}}}", "2:37", "no offset in the struct"),
        ("structs: {s: {size: 16, fields: {0: in s}}}", "2:37", "a struct can't stand here"),
        ("structs: {s: {size: 16, state: 12, fields: {0: hook}}}", "2:32", "from 0 to 8"),
        ("callbacks: {c: {1: own 8}}", "2:20", "only a function's result or its argument"),
        ("functions: {inflate: {1: scratch 8}}", "2:26", "only a result or a callback's"),
        ("functions: {zError: {returns: in prefix(0)}}", "2:31", "can count only strings"),
        ("functions: {inflate: {1: out s from 15}}", "2:26", "another argument, from 1 to 14"),
        ("functions: {inflate: {callable: flase}}", "2:33", 'did you mean "false"?'),
        ("optional: [crc33]\nentries: [crc34]", "3:11", 'no function "crc34"'),
        ("entrys: [crc32]", "2:1", 'did you mean "entries"?'),
    ],
)
def test_a_profile_that_does_not_fit_gets_its_place_and_cause(tmp_path, text, place, message):
    error = check_profile(tmp_path, f"version: 1\n{text}\n")
    assert error.startswith(place + ": ")
    assert message in error


def test_a_profile_that_anyone_can_change_is_refused(tmp_path):
    assert "writ" in check_profile(tmp_path, "version: 1\n", mode=0o666)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("{confine: [libz.so.1], outside: no-access}", 'remove "outside"'),
        ("{protect: [libz.so.1], callable: false}", "goes only with confine"),
        ("{confine: [libz.so.1]}\nbackend: mprotect", "confine needs protection keys"),
    ],
)
def test_confine_refuses_what_it_cannot_do(write_policy, lines, message):
    result = keywall("check", write_policy(f"version: 1\ndomains:\n  z: {lines}\n"))
    assert result.returncode == 1
    assert message in result.stderr
