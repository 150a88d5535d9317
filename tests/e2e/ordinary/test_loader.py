# SPDX-License-Identifier: Apache-2.0
"""ld.so and the language runtimes behave as they do without a policy."""

import os
import shutil

import pytest

from tests.e2e.ordinary import LIBRARY, USER, ZLIB
from tests.e2e.protected import (
    assert_stopped,
    assert_unchanged,
    assert_unchanged_until_the_secret,
    under,
)
from tests.support import ROOT, TESTBIN, run

pytestmark = pytest.mark.both_places


@pytest.mark.parametrize("program", ["habits-user", "habits-user-fixed"])
@pytest.mark.parametrize("scenario", ["dladdr", "pointers", "callers", "bad_alloc"])
def test_the_result_is_the_native_one(protected, program, scenario):
    assert_unchanged_until_the_secret(protected, TESTBIN / program, scenario)


def test_a_second_auditor_runs_to_the_end(protected):
    add = f'LD_AUDIT="${{LD_AUDIT:+$LD_AUDIT:}}{TESTBIN}/libonlooker.so" exec "$@"'
    assert_unchanged(protected, "sh", "-c", add, "-", USER, "nothing")
    assert_unchanged_until_the_secret(protected, "sh", "-c", add, "-", USER, "dladdr")


def test_a_library_may_have_any_amount_of_static_tls(protected, tmp_path):
    program = TESTBIN / "roomy-user"
    assert_unchanged_until_the_secret(protected, program, "one word", "")

    script = tmp_path / "roomy-user"
    script.write_text(f"#!{program} option\n")
    script.chmod(0o755)
    assert_unchanged_until_the_secret(protected, script, "word")


def test_a_library_can_come_and_go_at_ever_new_addresses(protected):
    assert_unchanged(protected, TESTBIN / "reload", 60, domains=ZLIB)


@pytest.mark.needs_keys
def test_so_can_a_confined_one_until_it_has_used_more_stubs_than_there_are(tmp_path):
    result = under(tmp_path, "pku", {"zlib": {"confine": ["libz.so.1"]}}, TESTBIN / "reload", 200)
    assert (result.returncode, result.stdout, result.stderr) == (0, "done\n", "")


def test_a_library_is_known_by_where_its_path_leads_when_it_loads(protected, tmp_path):
    for version in (1, 2):
        shutil.copy(LIBRARY, tmp_path / f"libhabits.so.{version}")
    link = tmp_path / "libhabits.so"
    link.symlink_to("libhabits.so.1")
    upgrade = f'ln -sf libhabits.so.2 {link} && rm {link}.1 && LD_PRELOAD={link} exec "$@"'
    domains = {"subject": {"protect": [str(link)]}}
    result = protected("sh", "-c", upgrade, "-", USER, "pointers", domains=domains)
    assert_stopped(result, "read")


@pytest.mark.parametrize("sanitizer", ["address", "thread", "undefined"])
def test_a_sanitizer_build_runs(protected, tmp_path, sanitizer):
    program = tmp_path / "sanitized"
    sources = [ROOT / "tests/e2e/subject/main.c", ROOT / "tests/e2e/ordinary/loader.c"]
    flags = [f"-fsanitize={sanitizer}", "-D_GNU_SOURCE", f"-I{ROOT}", f"-Wl,-rpath,{TESTBIN}"]
    run("gcc", *flags, *sources, LIBRARY, "-o", program, check=True)
    for _ in range(3):
        assert_unchanged(protected, program, "nothing")
    environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
    assert_stopped(protected(program, "dladdr", env=environment), "read")
