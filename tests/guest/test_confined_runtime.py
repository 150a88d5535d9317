# SPDX-License-Identifier: Apache-2.0
"""A confined library's own libc, threads and files. The controls run without Keywall."""

import errno
import re
import signal

import pytest

from tests.e2e.libraries import outcome, with_test_profiles
from tests.e2e.protected import under
from tests.guest.test_confine import assert_died
from tests.support import PYTHON, TESTBIN, run

pytestmark = pytest.mark.machine(kernel="6.12")

USER = TESTBIN / "resident-user"
DOMAINS = {"resident": {"confine": [str(TESTBIN / "libresident.so")]}}
AUDIT = {"mode": "audit"}


@pytest.fixture
def confined(tmp_path):
    """Can change the profile first, from the old text to the new."""
    path = with_test_profiles(tmp_path) / "profiles.d/libresident.so.yaml"
    profile = path.read_text()

    def run_confined(*scenario, old="", new="", **options):
        assert old in profile
        path.write_text(profile.replace(old, new))
        return under(tmp_path, "pku", DOMAINS, USER, *scenario, **options)

    return run_confined


@pytest.mark.parametrize(
    ("scenario", "output"),
    [
        ("libc_state", "Ж 0 0 -\nЖ 1 3 set\n1 1\n"),
        ("programs_threads", "481 2\n"),
        ("librarys_threads", "1400\n"),
        ("fork_beside_a_thread", "7777777777\n"),
        ("exits", "leaving\ngoodbye\n"),
        ("stream", "127 69 76\n"),
        ("descriptor", "127\n"),
        ("path", "127\n"),
        ("callback", "hello\n2\n"),
    ],
)
def test_it_gives_the_native_result(confined, scenario, output):
    assert outcome(confined(scenario)) == outcome(run(USER, scenario)) == (0, output, "")


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        ("stream", 'a stream that was not lent .* the rule "stream"'),
        ("callback", 'had its own code called .* a "callback" rule'),
        ("exits", 'ended with status 7 .* add "exit"'),
    ],
)
def test_what_is_not_lent_is_a_violation(confined, scenario, words):
    assert_died(confined(scenario, "unruled"), words)


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        (["descriptor", "unruled"], 'in resident_from_descriptor .* the rule "descriptor"'),
        (["reused_descriptor"], 'in resident_from_descriptor .* the rule "descriptor"'),
        (["path", "unruled"], '/proc/self/exe in resident_from_path .* a "path" rule'),
    ],
)
def test_a_file_that_is_not_lent_is_refused(confined, scenario, words):
    assert run(USER, *scenario).stdout == "127\n"
    result = confined(*scenario)
    assert result.stdout == f"{-errno.EPERM}\n"
    assert re.search(words, result.stderr), result.stderr


def test_a_profile_can_let_it_exit(confined):
    result = confined("exits", "now", old="[stdout]", new="[stdout, exit]")
    assert outcome(result) == outcome(run(USER, "exits", "now")) == (7, "goodbye\n", "")


@pytest.mark.parametrize("scenario", ["stream", "descriptor", "path", "callback", "exits"])
def test_audit_mode_reports_what_is_not_lent_and_allows_it(confined, scenario):
    result = confined(scenario, "unruled", policy=AUDIT)
    assert outcome(result)[:2] == outcome(run(USER, scenario, "unruled"))[:2]
    assert "(audit only)" in result.stderr


@pytest.mark.parametrize("seed", range(4))
def test_kept_buffers_that_overlap_others(confined, seed):
    native = run(USER, "kept_buffers", seed, check=True)
    assert outcome(confined("kept_buffers", seed)) == outcome(native)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("out size kept by place", "out size"),
        ("out size kept by place", "out size / 2 kept by place"),
        ("out size kept by place", "_"),
        ("out size, size", "out size - 1 - size / 4, size"),
        ("out size, size", "in size, size"),
    ],
)
def test_a_wrong_profile_gives_a_violation_and_never_other_bytes(confined, old, new, seed):
    native = run(USER, "kept_buffers", seed, check=True).stdout
    result = confined("kept_buffers", seed, old=old, new=new)
    assert native.startswith(result.stdout)
    assert result.returncode == -signal.SIGSEGV
    assert re.fullmatch(r"keywall: .*resident_(keep|mix).*\n", result.stderr), result.stderr


def test_audit_mode_needs_no_rule_for_a_buffer(confined):
    result = confined(
        "kept_buffers", 1, old="buffer: out size", new="buffer: in size", policy=AUDIT
    )
    assert outcome(result)[:2] == outcome(run(USER, "kept_buffers", 1))[:2]
    assert "(audit only) wrote" in result.stderr


def test_pythons_memory_is_guarded_from_sqlite(tmp_path):
    """A confused SQLite is played by one that is told to print over a Python object."""
    script = """
import ctypes, sqlite3
print(sqlite3.connect(":memory:").execute("select 6 * 7").fetchone(), flush=True)
text = bytes(bytearray(b"mine"))
library = ctypes.CDLL("libsqlite3.so.0")
library.sqlite3_str_new.restype = ctypes.c_void_p
builder = ctypes.c_void_p(library.sqlite3_str_new(None))
library.sqlite3_str_appendall(builder, b"x")
ctypes.c_void_p.from_address(builder.value + 8).value = ctypes.cast(text, ctypes.c_void_p).value
library.sqlite3_str_appendall(builder, b"a")
print(text)
"""
    command = (PYTHON, "-S", "-c", script)
    assert run(*command).stdout == "(42,)\nb'mane'\n"
    result = under(tmp_path, "pku", {"db": {"confine": ["libsqlite3.so.0"]}}, *command)
    assert (result.returncode, result.stdout) == (-signal.SIGSEGV, "(42,)\n")
    assert 'outside confined domain "db"' in result.stderr
