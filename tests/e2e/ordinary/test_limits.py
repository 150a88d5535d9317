# SPDX-License-Identifier: Apache-2.0
"""The kernel's limits on a process mean what they do without a policy."""

import re
import signal

import pytest

from tests.e2e.ordinary import BOTH, HABITS, USER, ZLIB
from tests.e2e.protected import assert_unchanged, assert_unchanged_until_the_secret, under
from tests.support import PYTHON, run

pytestmark = pytest.mark.both_places


def test_addresses_are_mapped_only_as_they_are_used(protected):
    native = run(USER, "sizes", check=True).stdout.split()
    ours = protected(USER, "sizes", domains=BOTH, check=True).stdout.split()
    for theirs, mine in zip(native, ours, strict=True):
        assert int(mine) - int(theirs) < 64


@pytest.mark.parametrize("limit", ["as", "data"])
def test_a_program_may_lower_its_own_limit(protected, limit):
    assert_unchanged_until_the_secret(protected, USER, "lower_limit", limit, domains=BOTH)


def test_mlockall_locks_only_what_is_in_use(protected):
    assert_unchanged_until_the_secret(protected, USER, "lock", domains=BOTH)


@pytest.mark.parametrize("memory", ["loose", "locked"])
def test_a_heap_grows_under_a_filter_that_knows_nothing_of_keys(protected, memory):
    assert_unchanged_until_the_secret(protected, USER, "sandbox", memory)


def test_stacks_fit_a_limit_on_data_when_there_is_none_on_the_stack(protected):
    limits = ("prlimit", "--stack=unlimited", f"--data={200 << 20}")
    script = "import zlib; print(zlib.compress(bytes(100)))"
    assert_unchanged(protected, *limits, PYTHON, "-Bc", script, domains=ZLIB)


def test_no_code_is_mapped_where_a_heap_will_grow(protected):
    assert run(USER, "code_in_the_heap", check=True).stdout == "1 1\n"
    assert protected(USER, "code_in_the_heap", jit="inspect", check=True).stdout == "0 0\n"


def test_many_domains_fit_with_no_limit_on_the_stack(protected):
    names = ["z.so.1", "lzma.so.5", "bz2.so.1.0", "expat.so.1", "sqlite3.so.0"]
    domains = {f"d{i}": {"protect": [f"lib{name}"]} for i, name in enumerate(names)}
    script = "import bz2, lzma, pyexpat, sqlite3, zlib; print(sqlite3.sqlite_version)"
    command = ("prlimit", "--stack=unlimited", PYTHON, "-Bc", script)
    assert_unchanged(protected, *command, domains=domains)


@pytest.mark.needs_keys
def test_auto_says_when_and_why_it_falls_back(tmp_path):
    assert under(tmp_path, "auto", HABITS, USER, "nothing").stderr == ""
    result = under(tmp_path, "auto", HABITS, USER, "deny_keys", "pointers")
    assert result.returncode == -signal.SIGSEGV
    assert "mprotect back end, since pkey_alloc fails: operation not permitted" in result.stderr


def test_a_domains_stack_follows_the_stack_limit(protected):
    command = ("prlimit", f"--stack={64 << 20}", USER, "recurse", 40)
    assert_unchanged_until_the_secret(protected, *command)


def test_an_overflow_of_it_is_explained(protected):
    command = ("prlimit", f"--stack={8 << 20}", "--core=0", USER, "recurse", 40)
    result = protected(*command)
    assert result.returncode == run(*command).returncode == -signal.SIGSEGV
    assert 'overflowed its 8 MiB stack in domain "subject"' in result.stderr


@pytest.mark.parametrize("limit", [4096, 100_000])
def test_the_file_size_limit_spares_the_monitors_copies(protected, limit):
    script = "import zlib; print(zlib.crc32(zlib.compress(b'x')))"
    assert_unchanged(protected, "prlimit", f"--fsize={limit}", PYTHON, "-Bc", script, domains=ZLIB)


def test_a_limit_that_no_page_fits_under_is_a_clear_refusal(protected):
    result = protected("prlimit", "--fsize=0", USER, "nothing")
    assert (result.returncode, result.stdout) == (125, "")
    assert re.search("limit on file size; raise ulimit -f", result.stderr)
