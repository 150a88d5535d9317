# SPDX-License-Identifier: Apache-2.0
"""Today's programs work with what version 1 made. If one of these fails, change the code and not
the sample: see docs/compatibility.md."""

import gzip
import json
import os
import shutil
import signal
import struct
from pathlib import Path

import pytest

from tests.e2e.daemon import ask, idle_daemon
from tests.e2e.frozen.interfaces import LISTS
from tests.e2e.frozen.replies import printed_json
from tests.e2e.keep import PROGRAMS, domains
from tests.e2e.protected import under
from tests.e2e.shadow.programs import assert_stopped, shadowed
from tests.support import BUILD, MONITOR, PYTHON, keywall, run

HERE = Path(__file__).parent
V1, V3, V4 = HERE / "v1", HERE / "v3", HERE / "v4"
REPLIES = sorted(HERE.glob("v*/replies/*.txtpb"))
FLAGS, DOMAIN_FLAGS = 88, 187  # Offsets in a grant.

# Only the profile lets it read the message and write the block. Nothing lets it read the database.
SQLITE_USER = """
import ctypes
sqlite = ctypes.CDLL("libsqlite3.so.0")
sqlite.sqlite3_errmsg.restype = ctypes.c_char_p
sqlite.sqlite3_malloc.restype = ctypes.c_void_p
sqlite.sqlite3_open(b":memory:", ctypes.byref(database := ctypes.c_void_p()))
ctypes.memset(sqlite.sqlite3_malloc(8), 0, 8)
sqlite.sqlite3_exec(database, b"select * from gone", None, None, None)
print(sqlite.sqlite3_errmsg(database).decode(), flush=True)
ctypes.string_at(database, 8)
"""

# The profile lends "packed" and "size". It gives uncompress() no rule for its buffer.
ZLIB_USER = """
import ctypes
zlib = ctypes.CDLL("libz.so.1")
packed, size = ctypes.create_string_buffer(64), ctypes.c_ulong(64)
zlib.compress(packed, ctypes.byref(size), b"a", ctypes.c_ulong(1))
print(packed.raw[: size.value].hex(), flush=True)
zlib.uncompress(ctypes.create_string_buffer(64), ctypes.byref(size), packed, size)
"""


@pytest.fixture
def daemon(public_tmp, monkeypatch):
    yield from idle_daemon(public_tmp, monkeypatch)


@pytest.fixture
def policies(tmp_path):
    """A copy, since Keywall refuses files that a checkout's group may write."""
    copy = shutil.copytree(V1 / "policies.d", tmp_path / "policies.d")
    run("chmod", "-R", "go-w", copy, check=True)
    return copy


def assert_stopped_after(result, output, domain):
    assert (result.returncode, result.stdout) == (-signal.SIGSEGV, output), result.stderr
    assert " read 0x" in result.stderr and f'in domain "{domain}"' in result.stderr


def use_zlib_under(grant):
    """The grant is for another program, so this starts Python as "keywall run" would."""
    script = f'KEYWALL_PID=$$ KEYWALL_GRANT={grant} LD_AUDIT={MONITOR} exec "$@"'
    return run("sh", "-c", script, "-", PYTHON, "-c", ZLIB_USER)


def test_the_policies_and_the_profile_load_and_hold(policies):
    report = json.loads(keywall("check", "--json", policies).stdout)
    (note,), (error,) = report["notes"], report["errors"]
    # The samples name keys that don't exist, and an sdk library that no release could load.
    assert report["policies"] == 3 and note["message"] == "warning: tls-keys matches no file"
    assert error["message"].endswith("which a domain doesn't offer")
    result = keywall("run", "--policy", policies / "db.yaml", "--", PYTHON, "-c", SQLITE_USER)
    assert_stopped_after(result, "no such table: gone\n", "db")


def test_a_profile_with_optional_functions_loads(policies):
    shutil.copyfile(HERE / "v2/libz.so.1.yaml", policies / "profiles.d/libz.so.1.yaml")
    (policies / "z.yaml").write_text("version: 1\ndomains: {z: {confine: [libz.so.1]}}")
    assert ask("check", policies / "z.yaml")["errors"] == []


@pytest.mark.both_places
@pytest.mark.machine(kernel="6.12")
def test_the_monitor_enforces_the_grant():
    variables = {"LD_AUDIT": str(MONITOR), "KEYWALL_GRANT": str(V1 / "db.grant")}
    result = run(PYTHON, "-c", SQLITE_USER, env={**os.environ, **variables})
    assert_stopped_after(result, "no such table: gone\n", "db")


@pytest.mark.parametrize("folder", [V3, V4], ids=["v3", "v4"])
def test_a_version_2_profile_loads(tmp_path, folder):
    copy = shutil.copytree(folder / "confine.d", tmp_path / "policies.d")
    run("chmod", "-R", "go-w", copy, check=True)
    report = ask("check", copy)
    assert (report["policies"], report["errors"]) == (1, [])


@pytest.mark.needs_keys
def test_the_monitor_enforces_the_grant_of_a_version_2_profile():
    native = run(PYTHON, "-c", ZLIB_USER, check=True)
    result = use_zlib_under(V3 / "z.grant")
    assert (result.returncode, result.stdout) == (-signal.SIGSEGV, native.stdout), result.stderr
    assert " wrote " in result.stderr and '"z"' in result.stderr


@pytest.mark.needs_keys
def test_the_monitor_enforces_a_grant_with_reads_lent():
    native = run(PYTHON, "-c", ZLIB_USER, check=True)
    result = use_zlib_under(V4 / "z.grant")
    assert (result.returncode, result.stdout) == (0, native.stdout), result.stderr
    assert " wrote " in result.stderr and "in uncompress" in result.stderr


@pytest.mark.parametrize("in_domain", [False, True])
def test_the_monitor_refuses_a_flag_of_a_later_release(tmp_path, in_domain):
    grant = bytearray((V1 / "db.grant").read_bytes())
    grant[DOMAIN_FLAGS if in_domain else FLAGS + 3] |= 0x10
    (tmp_path / "later.grant").write_bytes(grant)
    variables = {"LD_AUDIT": str(MONITOR), "KEYWALL_GRANT": str(tmp_path / "later.grant")}
    result = run("true", env={**os.environ, **variables})
    assert result.returncode == 125 and "this monitor can't enforce" in result.stderr


def test_the_daemon_puts_the_last_good_policies_in_force(daemon):
    daemon.command[daemon.command.index("--policies") + 1] = "/nonexistent/policies.d"
    daemon.store.parent.mkdir(0o755)
    daemon.store.touch(0o600)
    daemon.store.write_bytes((V1 / "last-good").read_bytes())
    assert "THE LAST GOOD ONES" in daemon.start()
    in_force = {one["name"]: (one["mode"], one["domains"]) for one in ask("status")["policies"]}
    assert in_force == {
        "db": ("enforce", ["db"]),
        "kernel": ("enforce", []),
        "service": ("audit", ["tls", "store"]),
    }
    result = keywall("run", "--", "/usr/bin/env", PYTHON, "-c", SQLITE_USER)
    assert_stopped_after(result, "no such table: gone\n", "db")


def test_a_shared_file_keeps_its_data_and_undoes_its_open_transaction(backend, tmp_path):
    """It holds five transfers and half of a sixth, whose process died with the lock."""
    path = tmp_path / "shared"
    path.write_bytes(gzip.decompress((V1 / "shared-file.gz").read_bytes()))

    def accounts():
        return struct.unpack_from("<qq", path.read_bytes(), 64 << 10)

    assert accounts() == (6, -5)
    rules = domains(shared_file=str(path))
    result = under(tmp_path, backend, rules, PROGRAMS["library"], "transfer", 2, check=True)
    assert (result.stdout, accounts()) == ("7\n", (7, -7))


def test_a_compiled_program_reaches_its_entry_points(backend, tmp_path):
    program, libraries = tmp_path / "program", BUILD / "lib"
    linking = (f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lkeywall")
    run("gcc", V1 / "program.s", "-o", program, *linking, check=True)
    result = under(tmp_path, backend, {"sample": {"sdk": "program"}}, program)
    assert_stopped_after(result, "42\n", "sample")


@pytest.mark.needs_keys
def test_a_compiled_program_has_its_shadow_stack(backend, tmp_path):
    program = tmp_path / "program"
    run("gcc", V1 / "shadowed.s", "-o", program, check=True)
    assert shadowed(tmp_path, program).returncode == 0
    for way in ("1", "12", "123", "1234"):
        assert run(program, *way).returncode == 42
        assert_stopped(shadowed(tmp_path, program, *way), ".* changed return address")


@pytest.mark.parametrize("name", LISTS)
def test_an_interface_has_lost_and_changed_nothing(name):
    promised = {line for path in HERE.glob(f"v*/{name}") for line in path.read_text().splitlines()}
    assert promised
    assert promised - set(LISTS[name]()) == set()


def without_new_fields(value, old, known):
    """A key counts as new only if the release printed it nowhere, so what it left out stays out."""
    if isinstance(value, dict) and isinstance(old, dict):
        keys = [key for key in value if f'"{key}": ' in known]
        return {key: without_new_fields(value[key], old.get(key), known) for key in keys}
    if isinstance(value, list) and isinstance(old, list):
        return [without_new_fields(*pair, known) for pair in zip(value, old, strict=True)]
    return value


@pytest.mark.parametrize("name", [str(path.relative_to(HERE)) for path in REPLIES])
def test_the_json_keeps_its_fields_types_and_values(name):
    sample = HERE / name
    known = "".join(path.read_text() for path in sample.parent.glob("*.json"))
    old = json.loads(sample.with_suffix(".json").read_text())
    (line,) = printed_json(sample).splitlines()
    new = without_new_fields(json.loads(line), old, known)
    # As text, because Python takes 1 for true.
    assert json.dumps(new, sort_keys=True, indent=1) == json.dumps(old, sort_keys=True, indent=1)
