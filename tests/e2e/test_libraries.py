# SPDX-License-Identifier: Apache-2.0
"""The shipped profiles, with Debian's programs. Each control runs the same command bare."""

import re

import pytest

from tests.cpython import suite_command, verdicts
from tests.e2e.libraries import compressible, outcome, write_pngs
from tests.e2e.protected import assert_stopped, assert_unchanged, threads_allowed, under
from tests.support import PYTHON, ROOT, TESTBIN, keywall, run

SQLITE = ["libsqlite3.so.0"]
PNG = ["libpng16.so.16", "libz.so.1"]

SQL = """
create table t(a integer primary key, b text, c blob);
insert into t select value, printf('row %d', value), zeroblob(value) from generate_series(1, 300);
create index by_b on t(b collate uint);
select count(*), decimal_sum(a), hex(sha3(group_concat(b))) from t;
select b from t where b regexp '^row 1.$' order by b collate uint desc limit 3;
select nothing from nowhere;
.mode box
select a, b, length(c) from t limit 2;
.schema
.tables
.dump
"""

SCRIPTS = {
    "libsqlite3.so.0": """
import sqlite3
class Sum:
    total = 0
    def step(self, value): self.total += value
    def finalize(self): return self.total
db = sqlite3.connect(":memory:")
db.create_function("shout", 1, str.upper)
db.create_aggregate("add_up", 1, Sum)
db.create_collation("backwards", lambda a, b: (a < b) - (a > b))
db.execute("create table t(a, b, c)")
db.executemany("insert into t values(?, ?, ?)", [(i, f"r{i}", bytes(i)) for i in range(300)])
db.set_trace_callback(print)
print(db.execute("select shout(b), c from t order by b collate backwards limit 3").fetchall())
print(db.execute("select add_up(a) from t group by a % 3").fetchall(), len(db.serialize()))
try: db.execute("select nothing")
except sqlite3.Error as error: print(error)
""",
    "libz.so.1": """
import zlib
packer = zlib.compressobj(9)
packed = packer.compress(b"wall" * 99999) + packer.copy().flush()
print(zlib.crc32(packed), len(zlib.decompress(packed)))
""",
    "liblzma.so.5": """
import lzma
packed = lzma.compress(b"wall" * 99999, preset=1)
print(packed.hex(), len(lzma.decompress(packed)))
print(lzma._decode_filter_properties(lzma.FILTER_LZMA1, b"]\\0\\0\\x80\\0"))
""",
}


@pytest.fixture
def assert_works_inside(backend, tmp_path):
    """The output is unchanged, and the library's state is in the domain: a tiny heap starves it."""

    def check(libraries, *command, outside="no-access", starves=True, policy=None, **options):
        def protected(**rule):
            domains = {"library": {"protect": libraries, "outside": outside, **rule}}
            return outcome(under(tmp_path, backend, domains, *command, policy=policy, **options))

        control = outcome(run(*command, **options))
        assert control[1]
        assert protected() == control
        if starves:
            starved = protected(**{"max-size": "64KiB"})
            assert starved != control
            assert re.search("(?i)memory", str(starved))

    return check


@pytest.mark.both_places
@pytest.mark.parametrize("outside", ["no-access", "read-only"])
def test_the_sqlite3_shell(assert_works_inside, outside):
    assert_works_inside(SQLITE, "sqlite3", outside=outside, input=SQL)


@pytest.mark.parametrize("outside", ["no-access", "read-only"])
@pytest.mark.parametrize(
    ("scenario", "expected"),
    [
        ("window", "1 3 5 7 "),
        ("table", "1 null two 3 "),
        ("names", "/t /t-journal /t-wal a=b /d /j /w a=c "),
        ("serialize", "258 "),
        ("error_text", "no such column: x!"),
    ],
)
def test_sqlite_from_c(backend, tmp_path, outside, scenario, expected):
    domains = {"db": {"protect": SQLITE, "outside": outside}}
    result = under(tmp_path, backend, domains, TESTBIN / "sqlite-user", scenario, cwd=tmp_path)
    assert outcome(result) == (0, expected, "")


def test_a_result_of_unknown_size_stays_closed(backend, tmp_path):
    command = (TESTBIN / "sqlite-user", "serialize_unsized")
    assert run(*command).stdout == "S\n"
    assert_stopped(under(tmp_path, backend, {"db": {"protect": SQLITE}}, *command), "read", "db")


@pytest.mark.parametrize("outside", ["no-access", "read-only"])
@pytest.mark.parametrize("scenario", ["streams", "gz", "filters"])
def test_zlib_and_liblzma_from_c(assert_works_inside, tmp_path, outside, scenario):
    command = (TESTBIN / "packing-user", scenario)
    run(*command, cwd=tmp_path, check=True)
    libraries = ["libz.so.1", "liblzma.so.5"]
    assert_works_inside(libraries, *command, outside=outside, starves=False, cwd=tmp_path)


@pytest.mark.both_places
def test_dropped_zlib_streams_do_not_fill_the_domain(backend, tmp_path):
    def protected(*command):
        domains = {"z": {"protect": ["libz.so.1"], "max-size": "4MiB"}}
        return under(tmp_path, backend, domains, *command)

    program = TESTBIN / "packing-user"
    assert_unchanged(protected, program, "pools")
    # The stream's state is in the pool only without Keywall.
    assert run(program, "pool_state").stdout == "1\n"
    assert protected(program, "pool_state").stdout == "0\n"

    plain = "{size: 112, fields: {64: hook, 72: hook, 80: hook}}"
    functions = "{deflateInit_: &f {1: out s}, deflate: *f, deflateEnd: *f}"
    (tmp_path / "profiles.d").mkdir()
    profile = f"{{version: 1, structs: {{s: {plain}}}, functions: {functions}}}"
    (tmp_path / "profiles.d/libz.so.1.yaml").write_text(profile)
    assert "failed: start_in(&stream, &dropped)" in protected(program, "pools").stdout


def test_zlibs_profile_has_every_gz_function():
    """One that it lacked would be given the program's copy of a gzFile."""
    symbols = run("nm", "-D", "/usr/lib/x86_64-linux-gnu/libz.so.1", check=True).stdout
    profile = (ROOT / "policies/profiles/libz.so.1.yaml").read_text()
    assert set(re.findall(r" T (gz\w+)", symbols)) == set(re.findall(r"    (gz\w+):", profile))


def test_xz_with_two_threads(assert_works_inside, backend):
    options = {"input": compressible(3_000_000), "text": False, "policy": threads_allowed(backend)}
    assert_works_inside(["liblzma.so.5"], "xz", "-0", "-T2", **options)


def test_xz_lists_a_file(assert_works_inside, tmp_path):
    path = tmp_path / "packed.xz"
    path.write_bytes(run("xz", "-0", input=compressible(100_000), text=False).stdout)
    assert_works_inside(["liblzma.so.5"], "xz", "-lvv", path, starves=False)


@pytest.mark.parametrize("name", ["good", "corrupt", "short"])
def test_pnginfo(assert_works_inside, tmp_path, name):
    command = ("pnginfo", "-D", write_pngs(tmp_path)[name])
    assert_works_inside(PNG, *command, outside="read-only", starves=name == "good")


def test_a_png_decoder_that_jumps_out_of_its_error_callback(assert_works_inside, tmp_path):
    files = write_pngs(tmp_path).values()
    assert_works_inside(PNG, TESTBIN / "png-decode", *files, outside="read-only")


@pytest.mark.parametrize("library", SCRIPTS)
def test_python(assert_works_inside, library):
    assert_works_inside([library], PYTHON, "-c", SCRIPTS[library])


def test_the_ready_policy_closes_sqlite_to_python():
    peek = """
import ctypes, sqlite3
db = sqlite3.connect(":memory:")
print(ctypes.string_at(ctypes.c_void_p.from_address(id(db) + 16).value, 8) != b"")
"""
    assert run(PYTHON, "-c", peek).stdout == "True\n"
    policy = ROOT / "policies/python-sqlite.yaml"
    assert_stopped(keywall("run", "--policy", policy, "--", PYTHON, "-c", peek), "read", "db")


@pytest.mark.long
@pytest.mark.timeout(3000)
@pytest.mark.parametrize(
    ("suite", "library"),
    [("test_sqlite3", SQLITE[0]), ("test_zlib", "libz.so.1"), ("test_lzma", "liblzma.so.5")],
)
def test_cpython_suites_give_the_same_results(backend, tmp_path, suite, library):
    command = suite_command(suite)
    control = verdicts(run(*command, cwd=tmp_path))
    domains = {"library": {"protect": [library]}}
    policy = threads_allowed(backend)
    result = under(tmp_path, backend, domains, *command, policy=policy, cwd=tmp_path)
    assert len(control[1]) > 50
    assert verdicts(result) == control, result.stderr[-2000:]
