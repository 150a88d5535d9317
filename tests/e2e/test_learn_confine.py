# SPDX-License-Identifier: Apache-2.0
"""`keywall learn --confine`: what a run adds to the headers, and that its proof can fail."""

import json
import shutil

import pytest
from ruamel.yaml import YAML

from tests.e2e.libraries import outcome
from tests.support import ROOT, TESTBIN, cpu_has, keywall, run

USER = TESTBIN / "terse-user"
TERSE = ("--confine", "libterse.so", "--header", ROOT / "tests/e2e/drafted/terse.h")


@pytest.fixture
def work(tmp_path):
    for name in ("one", "two", "beside-one", "beside-two"):
        (tmp_path / name).write_text(name[-3:])
    return tmp_path


def learn(work, *command, library=TERSE, **options):
    return keywall("learn", "--json", *library, "-o", "draft", "--", *command, cwd=work, **options)


def proven(work, *command, **options):
    """The policy and the profile."""
    result = learn(work, *command, **options)
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)
    assert not found["problems"] and "standard output" in found["compared"]
    return [YAML(typ="safe").load(found[key]) for key in ("policy", "profile")]


def confined(work, *arguments):
    policy = work / "draft/terse-user.yaml"
    return keywall("run", "--policy", policy, "--", USER, *arguments, cwd=work)


def assert_runs_on_other_input(work, act):
    arguments = (act, 101, "two")
    assert outcome(confined(work, *arguments)) == outcome(run(USER, *arguments, cwd=work))


@pytest.mark.needs_keys
@pytest.mark.parametrize(
    ("act", "function", "parameter", "rule"),
    [
        ("declared", "terse_squares", "squares", "out count * 4"),
        ("paint", "terse_paint", "canvas", "out across * down"),
        ("stamp", "terse_stamp", "label", "out 12"),
        ("stereo", "terse_stereo", "samples", "out frames * 4"),
        ("watch", "terse_watch", "log", "out size kept"),
        ("ask", "terse_ask", "argument2", "out 8"),
        ("secret", "terse_secret", "argument1", "out argument2"),
        ("peek", "terse_peek", "what", "path"),
        ("take", "terse_take", "from_", "descriptor"),
    ],
)
def test_a_run_gives_a_rule_that_serves_other_input(work, act, function, parameter, rule):
    policy, profile = proven(work, USER, act, 37, "one")
    assert profile["functions"][function][parameter] == rule
    assert policy["domains"] == {"terse": {"confine": ["libterse.so"]}}
    assert_runs_on_other_input(work, act)


@pytest.mark.needs_keys
def test_only_what_the_run_used_is_lent(work):
    _, profile = proven(work, USER, "greet", 1)
    assert profile["lends"] == ["stdout"]
    assert_runs_on_other_input(work, "greet")
    unseen = confined(work, "paint", 5)
    assert unseen.returncode != 0 and "terse_paint" in unseen.stderr


@pytest.mark.needs_keys
def test_a_path_that_the_library_makes_up_takes_the_class_files(work):
    policy, _ = proven(work, USER, "beside", 1, "one")
    assert policy["domains"]["terse"]["allow-syscalls"] == ["files"]
    assert_runs_on_other_input(work, "beside")


@pytest.mark.needs_keys
def test_a_users_setting_is_lent_alone(work, monkeypatch):
    """The library also flushes standard output, which needs no loan."""
    monkeypatch.setenv("HOME", str(work))
    (work / ".terse").write_text("x")
    policy, profile = proven(work, USER, "setting", 1)
    assert "allow-syscalls" not in policy["domains"]["terse"] and "lends" not in profile
    assert profile["reads-files"] == ["~/.terse"]


@pytest.mark.needs_keys
def test_each_run_reads_the_same_input(work):
    with (work / "one").open() as file:
        assert proven(work, USER, "input", 1, stdin=file)[1]["lends"] == ["stdin"]


@pytest.mark.needs_keys
def test_a_draft_that_does_not_run_is_not_proven(work):
    result = learn(work, USER, "call", 1)
    assert result.returncode == 1
    problems = " ".join(json.loads(result.stdout)["problems"])
    assert '"callback" rule' in problems and "the confined run differs in exit status" in problems
    assert "NOT PROVEN" in (work / "draft/terse-user.yaml").read_text()


BZIP2 = ("--confine", "libbz2.so.1.0")


@pytest.mark.needs_keys
def test_a_file_that_the_command_writes_is_compared(work):
    result = learn(work, "bzip2", "-kf", "one", library=BZIP2)
    assert result.returncode == 0, result.stderr
    assert "file one.bz2" in json.loads(result.stdout)["compared"]


@pytest.mark.needs_keys
@pytest.mark.parametrize(
    ("command", "library", "message"),
    [
        (("bzip2", "absent"), BZIP2, "without Keywall the command exited with 1"),
        (("bzip2", "-k", "one"), BZIP2, "one that can be repeated"),
        ((USER, "nothing", 1), TERSE, "never called libterse.so"),
    ],
    ids=["fails", "once", "idle"],
)
def test_a_command_that_can_prove_nothing_gets_no_draft(work, command, library, message):
    result = learn(work, *command, library=library)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
    assert not (work / "draft").exists()


@pytest.mark.needs_keys
def test_a_draft_replaces_no_file(work):
    (work / "draft").mkdir()
    shutil.copy(work / "one", work / "draft/terse-user.yaml")
    result = learn(work, USER, "stamp", 1)
    assert result.returncode == 1 and "exists" in result.stderr
    assert (work / "draft/terse-user.yaml").read_text() == "one"


@pytest.mark.both_places
def test_it_needs_protection_keys(work):
    result = learn(work, USER, "stamp", 1)
    refused = "needs protection keys" in result.stderr
    assert (result.returncode, refused) == ((0, False) if cpu_has("ospke") else (1, True))


@pytest.mark.parametrize("options", [("--header", "a.h"), (*BZIP2, "--libraries", "libz.so.1")])
def test_options_that_do_not_go_together(work, options):
    result = learn(work, "true", library=options)
    assert result.returncode == 2 and "--confine" in result.stderr
