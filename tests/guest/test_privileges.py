# SPDX-License-Identifier: Apache-2.0
"""private-files and allow-syscalls. Each control is the same call before the policy has the key."""

import json
import shutil
import subprocess

import pytest

from tests.e2e.keep import PROGRAMS, domains
from tests.support import KEYWALL, MONITOR, PYTHON, TESTBIN, run

RUN = (KEYWALL, "run", "--")
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
ATTEMPTS = TESTBIN / "keep-attempts"

SQLITE = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1])
print(database.execute("create table if not exists t as select 42").connection
      .execute("select * from t").fetchone()[0], flush=True)
print(len(open(sys.argv[1], "rb").read(4)))
"""


def install(daemon, program, rules, backend="pku", name="policy", **more):
    match = {"programs": [str(program)]}
    policy = {"version": 1, "backend": backend, "match": match, "domains": rules, **more}
    daemon.install(json.dumps(policy), name)


def two_domains(**rule):
    keys = {key.replace("_", "-"): value for key, value in rule.items()}
    return {"a": {"sdk": "program", **keys}, "b": {"sdk": "program"}}


def check(*steps):
    """Each step is an attempt and its result, with a space between."""
    attempts = [step.split()[0] for step in steps]
    result = run(*RUN, ATTEMPTS, *attempts)
    assert list(map(" ".join, zip(attempts, result.stdout.split(), strict=False))) == list(steps)
    assert result.returncode == 0, result.stderr


def make_tree(top):
    """Files that their permissions leave open to everyone."""
    (top / "parent/own/deep").mkdir(parents=True)
    for name in ("parent/own/deep/key", "parent/public"):
        (top / name).write_text("secret")
    for path in (top, *top.rglob("*")):
        path.chmod(0o777)
    return top / "parent/own"


def file_steps(own, refusal):
    key = own / "deep/key"
    uses = [f"out:{action} {refusal}" for action in ("read", "write", "map", "truncate", "pass")]
    return [
        f"out:open:{key} {refusal}",
        "out:drop ok",
        f"b:open:{key} {refusal}",
        f"a:open:{key} ok",
        *(f"a:{action} ok" for action in ("read", "write", "map", "truncate")),
        *uses,
        f"a:create:{own}/new ok",
        f"out:unlink:{own}/new {refusal}",
        f"out:create:{own}/planted {refusal}",
        f"out:open:{own.parent}/public ok",
        "out:read ok",
        f"out:link:{key} {refusal}",
        f"out:rename:{key} {refusal}",
        f"out:rename:{own.parent} {refusal}",
    ]


def cat(path, **options):
    return run("cat", path, **options).returncode == 0


@pytest.mark.timeout(600)
@pytest.mark.also_on("newest")
def test_private_files(system_daemon, public_tmp):
    install(system_daemon, ATTEMPTS, two_domains())
    control = make_tree(public_tmp / "control")
    assert cat(control / "deep/key", **NOBODY)
    check(*file_steps(control, "ok"))

    for backend, outside in [("pku", "no-access"), ("pku", "read-only"), ("mprotect", "read-only")]:
        own = make_tree(public_tmp / f"{backend}-{outside}")
        rules = two_domains(private_files=[str(own)], outside=outside)
        install(system_daemon, ATTEMPTS, rules, backend)
        check(*file_steps(own, "EACCES"))
    event = system_daemon.events()[0]
    assert (event["outcome"], event["cause"], event["detail"]) == ("denial", "private-file", "key")

    # Other programs: only root's, under any name for the file, and without the daemon too.
    (alias := public_tmp / "alias").mkdir()
    run("mount", "--bind", own / "deep", alias, check=True)
    try:
        system_daemon.kill()
        assert cat(alias / "key")
        assert not cat(alias / "key", **NOBODY)
        (own / "deep/key").unlink()
        (own / "deep/key").write_text("renewed")
        assert not cat(own / "deep/key", **NOBODY)
    finally:
        run("umount", alias, check=True)
    system_daemon.start()
    assert not cat(own / "deep/key", **NOBODY)
    install(system_daemon, ATTEMPTS, two_domains())
    assert cat(own / "deep/key", **NOBODY)

    check_impostors(system_daemon, public_tmp)
    check_audit_mode(system_daemon, public_tmp)
    check_a_protected_library(system_daemon, public_tmp)
    check_a_shared_file(system_daemon, public_tmp)


def check_impostors(daemon, directory):
    """Code that a user chose doesn't get the domain's files, nor does a detour to them."""
    own = make_tree(directory / "impostors")
    top, opening = own.parents[1], f"a:open:{own}/deep/key"
    users_copy = shutil.copy(ATTEMPTS, top)
    shutil.chown(users_copy, 65534)
    roots_copy = shutil.copy(ATTEMPTS, directory)
    (top / "view").mkdir()
    overlay = f"mount -t overlay -o lowerdir={own.parent}:/usr/include none {top}/view"
    namespace = ("unshare", "-Urm")

    def attempts():
        def says(*command):
            return run(*command, cwd="/", **NOBODY).stdout.split()[-1:]

        return [
            says(*RUN, ATTEMPTS, opening),
            says(*RUN, ATTEMPTS, f"out:become:{roots_copy}", opening),
            says(*RUN, ATTEMPTS, f"out:become:{users_copy}", opening),
            says(*namespace, "env", f"LD_AUDIT={MONITOR}", ATTEMPTS, opening),
            says(*namespace, "sh", "-c", f"{overlay} && cat {top}/view/own/deep/key"),
            says("sh", "-c", f"ln -s /tmp {top}/absent && rm {top}/absent && echo linked"),
        ]

    install(daemon, ATTEMPTS, two_domains(), children="inherit")
    assert attempts() == [["ok"]] * 4 + [["secret"], ["linked"]]
    rules = two_domains(private_files=[str(own), f"{top}/absent/key"])
    install(daemon, ATTEMPTS, rules, children="inherit")
    assert attempts() == [["ok"], ["ok"], ["EACCES"], ["EACCES"], [], []]


def check_audit_mode(daemon, directory):
    """What counts is the mode of the file's policy."""
    enforced, audited = (make_tree(directory / name) for name in ("enforced", "audited"))
    owner = shutil.copy(ATTEMPTS, directory / "owner")
    install(daemon, owner, two_domains(private_files=[str(enforced)]), name="owner")
    rules = two_domains(private_files=[str(audited), f"{enforced}/deep", str(enforced.parent)])
    install(daemon, ATTEMPTS, rules, mode="audit")
    check(
        f"out:open:{audited}/deep/key ok",
        f"a:open:{enforced}/deep/key EACCES",
        f"out:rename:{enforced.parent} EACCES",
    )
    assert [event["outcome"] for event in daemon.events()[-3:]] == ["audit", "denial", "denial"]
    assert cat(audited / "deep/key", **NOBODY) and not cat(enforced / "deep/key", **NOBODY)


def check_a_protected_library(daemon, directory):
    """On the root file system, whose stat() gives another device than the kernel's own."""
    python = shutil.copy(PYTHON, directory)
    database = f"/var/lib/{directory.name}/billing.db"
    command = (python, "-I", "-S", "-c", SQLITE, database)
    run("mkdir", f"/var/lib/{directory.name}", check=True)
    assert run(*command, check=True).stdout == "42\n4\n"
    rule = {"protect": ["libsqlite3.so.0"], "outside": "read-only", "private-files": [database]}
    install(daemon, python, {"db": rule})
    result = run(*RUN, *command)
    assert result.stdout == "42\n"
    assert "PermissionError" in result.stderr


def check_a_shared_file(daemon, directory):
    (shared := directory / "shared").write_bytes(bytes(128 << 10))
    shared.chmod(0o666)
    assert cat(shared, stdout=subprocess.DEVNULL, **NOBODY)
    for name, program in PROGRAMS.items():
        install(daemon, program, domains(shared_file=str(shared)), name=name)
    counts = [run(*RUN, program, "transfer", 5, check=True).stdout for program in PROGRAMS.values()]
    assert counts == ["5\n", "10\n"]
    assert not cat(shared, stdout=subprocess.DEVNULL, **NOBODY)


def call_steps(folder, place, files, network, process):
    folder.mkdir()
    return [
        f"out:create:{folder}/file ok",
        *(f"{place}:{action} {files}" for action in ("read", "truncate")),
        *(f"{place}:{action}-acl:{folder}/file {files}" for action in ("set", "remove")),
        *(f"{place}:{action}:{folder}/file {files}" for action in ("open", "link", "unlink")),
        *(f"{place}:{action}:{folder}/{action} {files}" for action in ("create", "mkdir")),
        "out:socket ok",
        f"{place}:receive {'EAGAIN' if network == 'ok' else network}",
        f"{place}:socket {network}",
        *(f"{place}:{action} {process}" for action in ("fork", "signal")),
        *([f"{place}:exec {process}"] if process != "ok" else []),
    ]


@pytest.mark.timeout(600)
def test_allow_syscalls(system_daemon, public_tmp):
    cases = [
        ("pku", "no-access", ["files"], ("ok", "EPERM", "EPERM")),
        ("pku", "read-only", ["network"], ("EPERM", "ok", "EPERM")),
        ("mprotect", "no-access", ["process"], ("EPERM", "EPERM", "ok")),
    ]
    for number, (backend, outside, allowed, results) in enumerate(cases):
        rules = two_domains(allow_syscalls=allowed, outside=outside)
        install(system_daemon, ATTEMPTS, rules, backend)
        check(
            *call_steps(public_tmp / f"a{number}", "a", *results),
            *call_steps(public_tmp / f"b{number}", "b", "ok", "ok", "ok"),
            *call_steps(public_tmp / f"out{number}", "out", "ok", "ok", "ok"),
            *(["thread ok", f"a:socket {results[1]}", "out:socket ok"] if backend == "pku" else []),
        )
    event = system_daemon.events()[0]
    assert (event["cause"], event["domain"], event["detail"]) == (
        "syscall",
        "a",
        "network: receive",
    )
