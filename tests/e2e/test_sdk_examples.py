# SPDX-License-Identifier: Apache-2.0
"""The SDK's examples. On the host they are built apart, against an installed copy of Keywall."""

import os
import re
import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.e2e.daemon import running_daemon
from tests.e2e.keep import Requester, install
from tests.e2e.protected import SECRET, assert_stopped
from tests.e2e.tokens import assert_signed, public_key_of
from tests.support import BUILD, KEYWALL, PYTHON, ROOT, inside_guest, run

EXAMPLES = ROOT / "examples"


def build_against(prefix, sources, output):
    (package,) = prefix.rglob("keywall.pc")
    environment = {**os.environ, "PKG_CONFIG_PATH": str(package.parent)}
    flags = run("pkg-config", "--cflags", "--libs", "keywall", env=environment, check=True).stdout
    strict = ["-std=c11", "-D_POSIX_C_SOURCE=200809L", "-Wall", "-Wpedantic", "-Werror", "-O2"]
    place = ["-o", output / "vault", f"-Wl,-rpath,{package.parents[1]}"]
    run("clang", *strict, sources / "vault/vault.c", *place, *flags.split(), check=True)
    for name in ("dispatch", "kvstore", "tokens"):
        where = [f"-DCMAKE_PREFIX_PATH={prefix}", "-S", sources / name, "-B", output / f"{name}.d"]
        run("cmake", "-GNinja", *where, check=True)
        run("cmake", "--build", output / f"{name}.d", check=True)


def finder(folder):
    return lambda name: next(path for path in folder.rglob(name) if path.is_file())


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    if inside_guest():
        return SimpleNamespace(
            keywall=KEYWALL, file=finder(BUILD / "examples"), prefix=BUILD / "lib"
        )
    top = tmp_path_factory.mktemp("examples")
    prefix = top / "prefix"
    for part in ("sdk", "daemon"):
        run("cmake", "--install", BUILD / part, "--prefix", prefix, check=True)
    build_against(prefix, Path(shutil.copytree(EXAMPLES, top / "sources")), top)
    return SimpleNamespace(keywall=prefix / "bin/keywall", file=finder(top), prefix=prefix)


@pytest.fixture
def daemon(public_tmp, monkeypatch):
    yield from running_daemon(public_tmp, monkeypatch)


@pytest.fixture
def under(built, backend, write_policy):
    def start(policy, program, *words, **options):
        path = write_policy(f"{policy}backend: {backend}\n")
        file = program if os.path.isabs(program) else built.file(program)
        command = ("run", "--policy", path, "--", file, *words)
        return run(built.keywall, *command, errors="replace", **options)

    return start


@pytest.mark.both_places
def test_the_vault_survives_an_over_read(built, under, tmp_path):
    (password := tmp_path / "password").write_text(SECRET + "\n")
    policy = (EXAMPLES / "vault/vault.yaml").read_text()
    for attack in ("echo 2000 hello\n", "peek\n"):
        control = run(built.file("vault"), password, "--plain", input=attack, errors="replace")
        assert SECRET in control.stdout

    result = under(policy, "vault", password, input="check no\necho 2000 hello\n")
    assert (result.returncode, len(result.stdout)) == (0, len("wrong\n") + 2000)
    assert result.stdout.startswith("wrong\nhello")
    assert SECRET not in result.stdout
    result = under(policy, "vault", password, input=f"check {SECRET}\npeek\n")
    assert result.stdout == "right\n"
    assert_stopped(result, "read", "vault")


@pytest.mark.both_places
def test_only_the_domain_changes_the_dispatch_table(built, under):
    policy = (EXAMPLES / "dispatch/dispatch.yaml").read_text()
    control = run(built.file("dispatch"), "--plain", "--corrupt")
    assert control.stdout == "hello\naccess granted\n"
    assert under(policy, "dispatch").stdout == "hello\nhello\n"
    result = under(policy, "dispatch", "--corrupt")
    assert result.stdout == "hello\n"
    assert_stopped(result, "wrote", "dispatch")


@pytest.mark.both_places
def test_the_store_has_one_rate_limit_across_processes(built, under, tmp_path):
    def kv(name, *words):
        with (tmp_path / name).open("ab") as file:
            file.truncate(1 << 20)
        policy = (EXAMPLES / "kvstore/kvstore.yaml.in").read_text()
        policy = policy.replace("$<TARGET_FILE:kvstore>", str(built.file("libkvstore.so")))
        policy = policy.replace("/tmp/kvstore", str(tmp_path / name))
        return under(policy, "kv", *words, check=True).stdout.splitlines()

    writes = [f"key{number}={number}" for number in range(15)]
    start = time.time()
    assert kv("store", *writes) == ["stored"] * 15
    second = kv("store", "key7", "other", "=", *writes)
    refilled = (time.time() - start + 1) // 60
    assert second[:3] == ["7", "not found", "too long or empty"]
    assert 5 <= second.count("stored") <= 5 + refilled
    assert second[-1] == "rate limited"
    assert kv("control", "key7", *writes) == ["not found"] + ["stored"] * 15


@pytest.fixture
def seed(tmp_path):
    (path := tmp_path / "seed").write_bytes(os.urandom(32))
    return path


@pytest.mark.both_places
def test_c_gets_tokens_and_not_their_key(built, under, seed, tmp_path):
    policy = built.file("tokens.yaml").read_text()
    lines = f'alice\nalice\n{"b" * 64}\n{"b" * 65}\n"quoted"\n!peek\n'
    control = run(built.file("issue-tokens"), seed, "--plain", input=lines, check=True)
    assert control.stdout.splitlines()[-1] == seed.read_bytes().hex()

    result = under(policy, "issue-tokens", seed, input=lines)
    first, second, longest, *rest = result.stdout.splitlines()
    assert first != second and rest == ["bad subject"] * 2
    assert_signed(first, "alice", public_key_of(seed), tmp_path)
    assert_signed(longest, "b" * 64, public_key_of(seed), tmp_path)
    assert_stopped(result, "read", "tokens")


@pytest.mark.both_places
def test_python_gets_tokens_and_not_their_key(built, under, seed, tmp_path, monkeypatch):
    (library,) = built.prefix.rglob("libkeywall.so.1")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(library.parent))
    plain = """import ctypes, sys
load = ctypes.CDLL(sys.argv[1]).jwt_load
load.restype = ctypes.c_void_p
print(ctypes.string_at(load(sys.argv[2].encode()), 32).hex())"""
    control = run(PYTHON, "-c", plain, built.file("libtokens.so"), seed, check=True)
    assert control.stdout.strip() == seed.read_bytes().hex()

    policy, script = built.file("tokens.yaml").read_text(), EXAMPLES / "tokens/issue.py"
    result = under(policy, PYTHON, script, seed, input="alice\n!public\n\n!peek\n")
    token, public_key, empty = result.stdout.splitlines()
    assert_signed(token, "alice", public_key_of(seed), tmp_path)
    assert (public_key, empty) == (public_key_of(seed).read_bytes()[-32:].hex(), "bad subject")
    assert_stopped(result, "read", "tokens")


def test_python_lists_the_domains(built, daemon, tmp_path):
    protos = built.prefix / "share/keywall/proto"
    run("protoc", f"-I{protos}", f"--python_out={tmp_path}", "keywall/v1/keywall.proto", check=True)
    script = (PYTHON, EXAMPLES / "grpc/list_domains.py")
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    install(daemon)
    assert run(*script, env=environment, check=True).stdout == ""
    with Requester() as process:
        assert process.ask("a") == "success"
        listed = run(*script, env=environment, check=True).stdout
    lines = (
        rf"{process.pid} a KIND_SDK [1-9]\d+ bytes requested\n{process.pid} b KIND_SDK \d+ bytes\n"
    )
    assert re.fullmatch(lines, listed)


def test_the_library_needs_only_libc_and_exports_only_versioned_names(built):
    (library,) = built.prefix.rglob("libkeywall.so.1")
    assert re.findall(r"NEEDED +(\S+)", run("objdump", "-p", library).stdout) == ["libc.so.6"]
    names = run("nm", "-Dj", "--defined-only", library, check=True).stdout.split()
    header = (built.prefix / "include/keywall.h").read_text()
    declared = set(re.findall(r"(?m)^(?!typedef)\w[\w *]*?(kw_\w+)\(", header))
    public = {name.removesuffix("@@KEYWALL_1") for name in names if "KEYWALL_PRIVATE" not in name}
    assert public == {*declared, "KEYWALL_1"}
