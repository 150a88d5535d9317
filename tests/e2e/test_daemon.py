# SPDX-License-Identifier: Apache-2.0
"""keywalld --no-hooks, and its clients: status, domains, events, reload and run."""

import json
import os
import signal
from pathlib import Path

import grpc
import pytest

from tests.e2e.daemon import (
    FORK,
    PIPES,
    POLICY,
    STRAY_WRITE,
    ask,
    event_report,
    first_grant,
    pids,
    protected,
    reporting,
    running_daemon,
    step,
)
from tests.e2e.frozen.interfaces import guards
from tests.support import KEYWALL, PYTHON, background, keywall, run, wait_for

STATUS = "/keywall.v1.Keywall/Status"


@pytest.fixture
def daemon(public_tmp, monkeypatch):
    yield from running_daemon(public_tmp, monkeypatch)


def test_status_shows_the_policies_and_that_no_hooks_run(daemon):
    status = ask("status")
    assert status["hooks"] is False
    (policy,) = status["policies"]
    assert (policy["name"], policy["programs"]) == ("billing", [os.path.realpath(PYTHON)])
    assert (daemon.runtime / f"grants/{policy['grant']}.grant").stat().st_mode & 0o777 == 0o644
    assert "can start unprotected" in keywall("status", "billing").stdout
    assert 'no policy is named "other"' in keywall("status", "other").stderr


def test_a_domain_is_shown_with_its_size_until_its_process_dies(daemon):
    script = """input(); db = sqlite3.connect(":memory:")
db.execute("create table t as select randomblob(8000000)"); print(flush=True); input()"""
    with protected(script) as process:
        (before,) = ask("domains", process.pid)["processes"][0]["domains"]
        step(process)
        (after,) = ask("domains", process.pid)["processes"][0]["domains"]
        assert (after["name"], after["level"], after["libraries_loaded"]) == ("db", "basic", 1)
        assert after["size"] - before["size"] > 7_000_000
        process.kill()
        process.wait()
        assert pids() == []


def test_open_guards_have_their_names_beside_their_numbers(daemon):
    names = dict(line.split() for line in guards())
    with protected():
        (domain,) = ask("status")["processes"][0]["domains"]
    causes = {one["cause"]: one for one in domain["open_guards"]}
    assert "debugging" in causes["no-hooks"]["guard_names"]
    for one in causes.values():
        assert one["guard_names"] == [names[str(number)] for number in one["guards"]]


def test_a_process_that_becomes_unprotected_is_not_shown(daemon):
    script = "input(); os.execve('/bin/sh', ['sh', '-c', 'echo; read line'], {})"
    with background(KEYWALL, "run", "--", PYTHON, "-c", FORK + script, **PIPES) as process:
        child = int(process.stdout.readline())
        assert child in pids()
        step(process)
        assert pids() == [process.pid]


def test_a_violation_reaches_history_and_followers_as_text(daemon):
    assert run(PYTHON, "-c", STRAY_WRITE).returncode == 0
    with background(KEYWALL, "events", "--follow", "--json", **PIPES) as follower:
        assert json.loads(follower.stdout.readline()) == {"events": [], "lost": 0}
        assert keywall("run", "--", PYTHON, "-c", STRAY_WRITE, errors="replace").returncode < 0
        (event,) = json.loads(follower.stdout.readline())["events"]
        assert ask("events")["events"] == [event]
        assert (event["policy"], event["domain"], event["cause"]) == ("billing", "db", "write")
        assert event["program"] == 'a"\x1b[2J\n\\xff'
        (line,) = keywall("events").stdout.splitlines()
        assert r'a"\x1b[2J\x0a\xff[' in line
        daemon.process.terminate()
        assert (daemon.process.wait(), follower.wait()) == (0, 1)


def test_reload_is_all_or_nothing_and_keeps_old_grants(daemon):
    with protected() as process:
        (old,) = ask("status")["policies"]
        daemon.policy.write_text(POLICY.replace("db:", "store:"))
        bad = daemon.policy.with_name("bad.yaml")
        bad.write_text("version: 1\njit: yes\n")
        refused = keywall("reload")
        assert (refused.returncode, refused.stderr.split(": ")[0]) == (1, f"{bad}:2:6")
        assert ask("status")["policies"] == [old]

        bad.unlink()
        daemon.process.send_signal(signal.SIGHUP)
        wait_for(lambda: ask("status")["policies"][0]["domains"] == ["store"])
        assert ask("reload")["ok"]
        (running,) = ask("domains", process.pid)["processes"]
        assert running["grant"] == old["grant"]
        assert running["domains"][0]["libraries"] == ["libsqlite3.so.0"]


def test_a_second_daemon_is_refused(daemon):
    second = run(*daemon.command)
    assert (second.returncode, "already running" in second.stderr) == (1, True)
    assert ask("status")["policies"]


def test_run_protects_while_the_daemon_is_down(daemon):
    daemon.process.kill()
    daemon.process.wait()
    assert "is keywalld running?" in keywall("status").stderr
    assert 'domain "db"' in keywall("run", PYTHON, "-c", STRAY_WRITE, errors="replace").stderr
    unmatched = keywall("run", "--", "echo", "ran")
    assert (unmatched.returncode, unmatched.stdout) == (125, "")


def test_only_well_formed_reports_count(daemon):
    grant = first_grant()
    reports = [b"", b"\xff" * 9000, event_report(grant)[:-1], event_report(grant, 392)]
    with reporting(daemon) as send:
        for report in [*reports, event_report(grant ^ 1), *[event_report(grant)] * 4100]:
            send(report)
    history = ask("events")
    assert (len(history["events"]), history["lost"]) == (4096, 4)
    assert {event["pid"] for event in history["events"]} == {os.getpid()}


def test_stock_grpc_gets_health_and_reflection(daemon):
    assert daemon.call("/grpc.health.v1.Health/Check") == b"\x08\x01"
    with daemon.channel("sdk.sock") as channel:
        method = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
        (services,) = channel.stream_stream(method)(iter([b"\x3a\x00"]), timeout=120)
    assert b"keywall.v1.Keywall" in services


def test_bad_messages_leave_the_daemon_answering_and_small(daemon):
    name = b"\x0a\x80\x01" + b"a" * 128
    assert daemon.call(STATUS, name) == grpc.StatusCode.NOT_FOUND
    assert daemon.call(STATUS, name * 9000) == grpc.StatusCode.RESOURCE_EXHAUSTED
    gzipped = daemon.call(STATUS, name * 9000, compression=grpc.Compression.Gzip)
    assert gzipped == grpc.StatusCode.UNIMPLEMENTED
    assert isinstance(daemon.call(STATUS, b"\xff\xff"), grpc.StatusCode)
    assert b"billing" in daemon.call(STATUS)
    pages = int(Path(f"/proc/{daemon.process.pid}/statm").read_text().split()[1])
    assert pages * 4096 < 30_000_000
