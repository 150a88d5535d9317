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


def check(directory, text, kind, mode=0o644):
    (directory / "profiles.d").mkdir(mode=0o755, exist_ok=True)
    profile = directory / "profiles.d/libz.so.1.yaml"
    profile.write_text(text)
    profile.chmod(mode)
    policy = directory / "policy.yaml"
    policy.write_text(f"version: 1\ndomains:\n  z:\n    {kind}: [libz.so.1]\n")
    return keywall("check", policy)


def check_profile(directory, text, kind="protect", mode=0o644):
    result = check(directory, text, kind, mode)
    assert result.returncode == 1
    return result.stderr.removeprefix(f"{directory}/profiles.d/libz.so.1.yaml:")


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
        ("structs: {s: {size: 16, fields: {0: hook alloc}}}", "2:11", "one each of"),
        ("functions: {inflate: {1: hook free}}", "2:26", "only a field's hook"),
        ("functions: {inflate: {1: hook malloc}}", "2:26", "words left over"),
        ("entries: ['*']", "2:11", 'no function "*"'),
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


def parameters(text):
    return f"functions: {{inflate: {{{text}}}}}"


def fields(text, keys="size: 16"):
    return f"structs: {{s: {{{keys}, fields: {{{text}}}}}}}"


STRUCT = "\n" + fields("length: 0 u32, read: 8 callback")
CHAIN = ", ".join(f"s{i}: {{size: 8, fields: {{p: 0 out s{i + 1}}}}}" for i in range(6))
FOURTEEN = ", ".join(f"p{i}: _" for i in range(14))

# The error's place is where the "@" stands.
VERSION_2_MISTAKES = [
    ("@entrys: [crc32]", 'did you mean "entries"?'),
    ("entries: [crc32, @deflat]", 'no function "deflat"; did you mean "deflate"?'),
    ('entries: [@"png_*"]', 'no function "png_*"'),
    ("optional: [@crc32]", 'list it under "entries" or "functions" too'),
    ("lends: [@stder]", 'did you mean "stderr"?'),
    ("reads-files: [@etc/magic]", 'must start with "/"'),
    ("writes-files: [@/tmp/../etc]", 'have no ".."'),
    ("path-suffixes: [@/x]", "a suffix only lengthens"),
    ('functions: {crc32: {a: _}, @"adler32, crc32": {a: _}}', '"crc32" is described twice'),
    ('functions: {@"crc32,": {a: _}}', "a name is missing"),
    (parameters("@1: hook"), '"1" can\'t be a name'),
    (parameters(FOURTEEN + ", @last: _"), "limit of 14 parameters"),
    (parameters("a: @calback"), 'did you mean "callback"?'),
    (parameters("a: @callback reader"), '"reader" is not under "callbacks"'),
    (parameters("a: [hook, @out]"), "expected a size at the end"),
    (parameters("a: @out lenght, length: u32"), 'did you mean "length"?'),
    (parameters("a: @out a->lenght, b: _"), 'needs the rule "in STRUCT"'),
    (parameters("a: in s, b: @out a->lenght") + STRUCT, 'of "s"; did you mean "length"?'),
    (parameters("a: @out s only raed") + STRUCT, 'did you mean "read"?'),
    (parameters("a: @out s from b") + STRUCT, '"b" is not a parameter'),
    (parameters("a: @out s unchecked whole") + STRUCT, "need a buffer that is written"),
    (parameters("a: @out result"), 'a result only in "upto"'),
    (parameters("result: @out 8 kept by result"), "rename the other one"),
    (parameters("a: @out zLength(a)"), 'no function "zLength"'),
    (parameters("a: @out crc32(1, b: _"), "put it in quotes"),
    (parameters('a: @"out crc32(1, 2, 3, 4, 5, 6, 7)"'), "at most 6 arguments"),
    (parameters("a: @out 010"), "no leading zero"),
    (parameters("a: @out 0x8000000000000000"), "below 2^63"),
    (parameters("a: @out 1 << 2"), 'expected the end of the rule at "<< 2"'),
    (parameters("a: @out parameter(15)"), "from 1 to 14"),
    (parameters("a: @out " + "1 + (" * 16 + "1" + ")" * 16), "limit of 16 numbers"),
    (parameters("a: @out " + "(" * 2000), "deeper than the limit of 32"),
    (parameters("a: @out " + "1+" * 600 + "1"), "limit of 1024 steps"),
    (parameters("a: @out 8 kpet"), 'did you mean "kept"?'),
    (parameters("a: @out 8 when 1 when 2"), '"when" stands twice'),
    (parameters("a: @out 8 upto 4"), 'only with "unchecked"'),
    (parameters("a: @out 8 kept unchecked"), "remove one of the two"),
    (parameters("a: @hook kept"), "only a buffer, a struct or a path"),
    (parameters("a: @rows 2 8"), 'expected "of"'),
    (parameters("a: @cursor 8"), "can be a cursor"),
    (parameters("a: @fixed"), "only a field can be fixed"),
    (parameters("a: @scratch 8"), "only a result or a callback's parameter can be scratch"),
    (parameters("a: @pointer at 4 to out 8"), "a multiple of 8"),
    (parameters("returns: @hook"), "a result can have only"),
    ("structs: {@s: {state: none}}", 'a struct needs "size"'),
    (fields("a: 0 _", "size: @32769"), "from 1 to 32768"),
    (fields("a: @hook"), "expected the field's offset"),
    (fields("a: @16 u8"), "past the struct's size of 16"),
    (fields("a: @4 hook"), "not a multiple of 8"),
    (fields("a: @8 hook", "size: 12"), "run past the struct's size of 12"),
    (fields("a: @0 out b, b: 12 _"), '"b" runs past the end'),
    (fields("a: @0 out s"), '"s" leads back to itself'),
    (fields("state: 0 _", "size: 8, state: @stat"), 'did you mean "state"?'),
    (fields("a: 0 u32", "size: 8, state: @a"), "too narrow for a pointer"),
    (parameters("a: out s") + "\n" + fields("", "size: 8, cleanup: @gone"), 'no function "gone"'),
    (parameters("a: @in s") + "\n" + fields("a: 0 callback", "size: 1032"), "at most 1024 bytes"),
    (f"structs: {{{CHAIN.replace('0 out s6', '@0 out s6')}, s6: {{size: 8}}}}", "limit of 6"),
    ("protect: {functions: {inflate: {1: @out}}}", "needs a size"),
]


@pytest.mark.parametrize(("text", "message"), VERSION_2_MISTAKES, ids=lambda text: text[:60])
def test_a_mistake_in_version_2_gets_its_place_and_cause(tmp_path, text, message):
    before, _, after = f"version: 2\n{text}\n".partition("@")
    lines = before.split("\n")
    (error,) = check_profile(tmp_path, before + after, "confine").splitlines()
    assert error.startswith(f"{len(lines)}:{len(lines[-1]) + 1}: ")
    assert message in error


def test_a_profile_fits_by_whole_numbers_of_the_version(tmp_path):
    error = check_profile(tmp_path, "version: 2\nfits: [0.9, 2]\n", "confine")
    assert error.startswith("2:8: fits: the profile is for version 0.9 or 2, but ")
    assert "keywall profile" in error
    version = re.search(r"libz\.so\.(\S+) is version \1;", error)[1]
    for fits, status in (("1", 0), (version, 0), (version[:-1], 1), (version + ".1", 1)):
        assert check(tmp_path, f"version: 2\nfits: {fits}\n", "confine").returncode == status


def test_each_kind_of_domain_needs_only_its_own_part_to_fit(tmp_path):
    for text, fitting, other in (
        ("fits: 9\nentries: [gone]", "protect", "confine"),
        ("protect: {entries: [gone]}", "confine", "protect"),
    ):
        assert check(tmp_path, f"version: 2\n{text}\n", fitting).returncode == 0
        assert check(tmp_path, f"version: 2\n{text}\n", other).returncode == 1


@pytest.mark.parametrize(
    ("domain", "warns"),
    [("[liblz4.so.1]", True), ("[liblz4.so.1], callable: false", False), ("[libz.so.1]", False)],
)
def test_check_warns_of_a_confined_library_with_no_profile(write_policy, domain, warns):
    policy = f"version: 1\nmatch: {{programs: [{USER}]}}\ndomains: {{m: {{confine: {domain}}}}}"
    result = keywall("check", write_policy(policy))
    assert ("warning: confine: liblz4.so.1 has no profile" in result.stderr) == warns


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
