# SPDX-License-Identifier: Apache-2.0
"""`keywall learn`: its draft passes `check`, and runs the program unedited."""

import json
import re

import pytest

from tests.e2e.libraries import compressible, outcome
from tests.support import PYTHON, TESTBIN, keywall, run

EXPAT = "import pyexpat; p = pyexpat.ParserCreate(); p.StartElementHandler = print; p.Parse('<a/>')"


def learn(*arguments, **options):
    result = keywall("learn", "--json", *arguments, errors="replace", **options)
    draft = json.loads(result.stdout)
    return result, draft, {library["library"]: library for library in draft["libraries"]}


def assert_draft_runs(policy, *command):
    keywall("check", policy, check=True)
    control = run(*command, text=False, check=True)
    assert control.stdout
    assert outcome(keywall("run", "--policy", policy, "--", *command, text=False)) == outcome(
        control
    )


@pytest.mark.parametrize(
    ("command", "library"),
    [
        (["bzip2", "-c", "INPUT"], "libbz2.so.1.0"),
        (["file", "INPUT", "/bin/sh"], "libmagic.so.1"),
        (["grep", "-P", "^ro+t:", "/etc/passwd"], "libpcre2-8.so.0"),
        ([PYTHON, "-c", EXPAT], "libexpat.so.1"),
    ],
    ids=["bzip2", "file", "grep", "python"],
)
def test_a_draft_runs_its_program_unedited(tmp_path, command, library):
    (tmp_path / "input").write_bytes(compressible(20_000))
    command = [tmp_path / "input" if word == "INPUT" else word for word in command]
    result, _, libraries = learn("-o", tmp_path / "draft", "--", *command)
    assert result.returncode == 0, result.stdout
    assert libraries[library]["outside"]
    assert libraries[library]["calls"] > 0
    (policy,) = (tmp_path / "draft").glob("*.yaml")
    assert library in policy.read_text()
    assert_draft_runs(policy, *command)


@pytest.mark.parametrize(
    ("scenario", "outside", "calls"),
    [(["callbacks"], "no-access", 49), (["read_often", 3], "read-only", 1)],
)
def test_it_finds_the_strictest_mode_and_counts_calls(tmp_path, scenario, outside, calls):
    command = (TESTBIN / "described-user", *scenario)
    _, draft, libraries = learn("--", *command)
    found = libraries["libdescribed.so"]
    assert (found["outside"], found["calls"], found["heap_size"]) == (outside, calls, 0)
    assert "would protect almost nothing" in draft["policy"]
    assert re.search("never called.*mode: audit", libraries["libobjects.so"]["reason"])
    policy = tmp_path / "draft.yaml"
    policy.write_text(keywall("learn", "--", *command, check=True).stdout)
    assert_draft_runs(policy, *command)


@pytest.mark.both_places
@pytest.mark.machine(kernel="6.12")
def test_it_drafts_a_profile_for_blocks_that_the_program_writes(tmp_path):
    command = (TESTBIN / "described-user", "public_block")
    result, _, libraries = learn("--", *command)
    assert (result.returncode, libraries["libdescribed.so"]["outside"]) == (1, None)
    keywall("learn", "-o", tmp_path, "--", *command, check=True)
    assert "[described_public]" in (tmp_path / "profiles.d/libdescribed.so.yaml").read_text()
    assert_draft_runs(tmp_path / "described-user.yaml", *command)
    assert "exists" in keywall("learn", "-o", tmp_path, "--", *command).stderr


def test_it_counts_a_path_that_the_kernel_could_not_read(tmp_path):
    command = (TESTBIN / "described-user", "closed_path")
    policy = tmp_path / "draft.yaml"
    policy.write_text(keywall("learn", "--", *command, check=True).stdout)
    assert "1 system calls failed" in policy.read_text()
    assert_draft_runs(policy, *command)


def test_it_sees_a_write_to_a_copy_that_is_only_to_be_read():
    command = ("--", TESTBIN / "sqlite-user", "error_text")
    assert learn(*command)[2]["libsqlite3.so.0"]["outside"] == "no-access"
    result, _, libraries = learn(*command, "N")
    assert (result.returncode, libraries["libsqlite3.so.0"]["outside"]) == (1, None)
    assert "only to be read" in libraries["libsqlite3.so.0"]["reason"]


@pytest.mark.parametrize("scenario", ["window", "serialize"])
def test_it_allows_writes_to_copies_that_go_back(scenario):
    libraries = learn("--", TESTBIN / "sqlite-user", scenario)[2]
    assert libraries["libsqlite3.so.0"]["outside"] == "no-access"


def test_it_names_a_library_that_comes_by_dlopen():
    command = ("--", PYTHON, "-c", "import sqlite3; sqlite3.connect(':memory:').execute('vacuum')")
    assert "libsqlite3.so.0" in learn(*command)[1]["untried"]
    found = learn("--libraries", "libsqlite3.so.0", *command)[2]["libsqlite3.so.0"]
    assert found["outside"] == "no-access"
    assert found["heap_size"] > 50_000


def test_a_library_is_not_walled_off_from_its_own_dependencies(tmp_path):
    (tmp_path / "a.xml").write_text("<a/>")
    command = ("xmllint", tmp_path / "a.xml")
    _, draft, libraries = learn("--", *command)
    assert libraries["libxml2.so.2"]["outside"]
    assert "libz.so.1" in draft["untried"]
    (tmp_path / "draft.yaml").write_text(draft["policy"])
    assert_draft_runs(tmp_path / "draft.yaml", *command)
    apart = learn("--libraries", "libxml2.so.2,libz.so.1,liblzma.so.5", "--", *command)[2]
    assert apart["libxml2.so.2"]["outside"] is None


def test_a_failed_run_writes_no_draft(tmp_path):
    result = keywall("learn", "-o", tmp_path, "--", "xz", "-d", tmp_path / "missing.xz")
    assert (result.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "the draft may be wrong" in result.stderr
