# SPDX-License-Identifier: Apache-2.0
"""`confine`, which needs keys. Every control is the same command without Keywall."""

import errno
import json
import os
import re
import signal

import pytest

from tests.e2e.libraries import compressible, outcome, with_test_profiles, write_pngs
from tests.e2e.protected import SECRET, assert_stopped, under
from tests.guest.system import running_daemon
from tests.support import PYTHON, ROOT, TESTBIN, keywall, run, wait_for

USER = TESTBIN / "faulty-user"
DOMAINS = {
    "faulty": {"confine": [str(TESTBIN / "libfaulty.so")]},
    # Readable to the program, so the test shows that a confined library has less.
    "subject": {"protect": [str(TESTBIN / "libsubject.so")], "outside": "read-only"},
}
LZMA = {"unpack": {"confine": ["liblzma.so.5"]}}
REFUSED = os.strerror(errno.EPERM) + "\n"
newest_kernel = pytest.mark.machine(kernel="6.12")
from_both_places = pytest.mark.parametrize(
    "place", ["call", pytest.param("constructor", marks=newest_kernel)]
)


@pytest.fixture
def confined(tmp_path):
    with_test_profiles(tmp_path)
    return lambda *command, domains=DOMAINS, **more: under(
        tmp_path, "pku", domains, *command, **more
    )


def assert_died(result, words):
    assert (result.returncode, result.stdout) == (-signal.SIGSEGV, "")
    assert re.fullmatch(rf"keywall: .*{words}.*\n", result.stderr), result.stderr


@from_both_places
@pytest.mark.parametrize("target", ["heap", "stack", "got"])
def test_it_cannot_write_the_program(confined, place, target):
    assert run(USER, place, target).stdout == "done 1\n"
    assert_died(confined(USER, place, target), 'outside confined domain "faulty".* libfaulty.so')


@from_both_places
def test_it_cannot_read_another_domain(confined, place):
    assert run(USER, place, "domain").stdout == f"done {SECRET}\n"
    assert_stopped(confined(USER, place, "domain"), "read")


@from_both_places
@pytest.mark.parametrize("what", ["file", "socket", "raw-socket", "mapping"])
def test_it_cannot_make_a_system_call(confined, place, what):
    assert run(USER, place, what).stdout == "done 1\n"
    result = confined(USER, place, what)
    assert (result.returncode, result.stdout) == (0, REFUSED)
    assert re.search(r'refused system call \d+ in confined domain "faulty"', result.stderr)


@newest_kernel
@pytest.mark.parametrize(
    ("allowed", "what", "other"),
    [("files", "file", "socket"), ("network", "socket", "signal"), ("process", "signal", "file")],
)
def test_allow_syscalls_opens_one_class(confined, allowed, what, other):
    domains = {"faulty": {**DOMAINS["faulty"], "allow-syscalls": [allowed]}}
    assert outcome(confined(USER, "call", what, domains=domains)) == (0, "done 1\n", "")
    assert confined(USER, "call", other, domains=domains).stdout == REFUSED


def test_the_filter_outlasts_signal_handlers(confined):
    assert run(USER, "signals").stdout == "1\n"
    assert confined(USER, "signals").stdout == "-1\n"


@newest_kernel
def test_the_filter_follows_a_fork(confined):
    assert run(USER, "after_fork").stdout == "done 1\n"
    assert confined(USER, "after_fork").stdout == REFUSED


@newest_kernel
@pytest.mark.parametrize(
    ("scenario", "bare", "words"),
    [
        (["unlisted"], "done 1\n", "called faulty_unlisted, which is no entry point"),
        (["overrun"], "xxxxxxxx\n", "4 bytes into argument 1 of faulty_fill .* larger size"),
        (["cursor", 6], "xxxxxx.. 6\n", "field 0 of argument 1 of faulty_advance .* larger size"),
        (["skip"], "6\n", "faulty_skip .* moved a pointer out of its buffer"),
        (["fixed"], "b\n", "faulty_advance_fixed .* changed a fixed field"),
        (["echo"], "x...\n", "faulty_echo .* returned the program's own memory"),
        (["deputy"], "xxxx....\n", "asked a callback to write the program's memory"),
    ],
)
def test_the_gate_stops_what_the_profile_does_not_allow(confined, scenario, bare, words):
    assert run(USER, *scenario).stdout == bare
    assert_died(confined(USER, *scenario), words)


@newest_kernel
def test_a_cursor_comes_back_with_the_bytes_that_it_passed(confined):
    assert confined(USER, "cursor", 3).stdout == "xxx..... 3\n"


@newest_kernel
@pytest.mark.parametrize("scenario", [["streams", 4000], ["filters"]], ids=["zlib", "liblzma"])
def test_zlib_and_liblzma_from_c(confined, scenario):
    """The heap has no room to keep a twin of each stream."""
    command = (TESTBIN / "packing-user", *scenario)
    domains = {"z": {"confine": ["libz.so.1"], "max-size": "704KiB"}, **LZMA}
    assert outcome(confined(*command, domains=domains)) == outcome(run(*command, check=True))


@newest_kernel
def test_a_profile_can_keep_a_function_from_a_confined_library(confined, tmp_path):
    profile = "{version: 1, functions: {gzerror: {callable: false}}}"
    (tmp_path / "profiles.d/libz.so.1.yaml").write_text(profile)
    command = (TESTBIN / "packing-user", "gz_error")
    assert run(*command).stdout == "1\n"
    result = confined(*command, domains={"z": {"confine": ["libz.so.1"]}})
    assert_died(result, "called gzerror, which is no entry point")


@newest_kernel
def test_the_gate_trusts_no_register(confined):
    assert run(USER, "clobber").stdout == "registers 6, stack 64, direction 1\n"
    assert confined(USER, "clobber").stdout == "registers 0, stack 0, direction 0\n"


@newest_kernel
def test_audit_mode_reports_a_write_and_carries_on(confined):
    result = confined(USER, "call", "heap", policy={"mode": "audit"})
    assert result.stdout == "done 1\n"
    assert "(audit only) wrote" in result.stderr


def test_xz_round_trips(confined):
    original = compressible(300_000)
    packed = confined("xz", "-0T1", domains=LZMA, input=original, text=False)
    assert outcome(packed) == outcome(run("xz", "-0T1", input=original, text=False))
    unpacked = confined("xz", "-dT1", domains=LZMA, input=packed.stdout, text=False)
    assert outcome(unpacked) == (0, original, b"")


@newest_kernel
def test_a_png_decoder_on_good_and_bad_files(confined, tmp_path):
    command = (TESTBIN / "png-decode", *write_pngs(tmp_path, side=64).values())
    control = run(*command, check=True)
    assert control.stdout.count("error: ") == 2
    domains = {"png": {"confine": ["libpng16.so.16", "libz.so.1"]}}
    assert outcome(confined(*command, domains=domains)) == outcome(control)


@newest_kernel
def test_two_protected_libraries_and_a_confined_one(confined):
    script = """
import lzma, sqlite3, zlib
db = sqlite3.connect(":memory:")
db.create_function("pack", 1, lambda text: lzma.compress(zlib.compress(text.encode()), preset=0))
(packed,), = db.execute("select pack(printf('%.*c', 5000, 'k'))")
print(packed.hex(), len(zlib.decompress(lzma.decompress(packed))))
"""
    domains = {"db": {"protect": ["libsqlite3.so.0"]}, "z": {"protect": ["libz.so.1"]}, **LZMA}
    command = (PYTHON, "-S", "-c", script)
    assert outcome(confined(*command, domains=domains)) == outcome(run(*command, check=True))


@newest_kernel
def test_it_holds_under_the_system_daemon_and_its_hooks():
    def installed(*command, **options):
        return keywall("run", "--", *command, **options)

    original = compressible(100_000)
    control = run("xz", "-0T1", input=original, text=False)
    with running_daemon() as daemon:
        with_test_profiles(daemon.policies)
        policy = {"version": 1, "match": {"programs": [str(USER), "/usr/bin/xz"]}}
        daemon.install(json.dumps({**policy, "domains": {**DOMAINS, **LZMA}}))
        refused = installed(USER, "call", "socket")
        assert refused.stdout == REFUSED, refused
        assert_died(installed(USER, "call", "heap"), "outside confined domain")
        packed = installed("xz", "-0T1", input=original, text=False)
        assert outcome(packed) == outcome(control)
        wait_for(lambda: len(daemon.events()) >= 2)
        assert [event["cause"] for event in daemon.events()] == ["confined-call", "confined-write"]


@newest_kernel
def test_sshds_policy_leaves_liblzma_loaded_but_not_callable():
    result = keywall("run", "--policy", ROOT / "policies/sshd.yaml", "--", "xz", "-V")
    assert_died(result, "no entry point")
