# SPDX-License-Identifier: Apache-2.0
"""How an admin learns what holds and what was stopped: why, doctor, status, metrics, the log."""

import json
import os
import re
import shutil
import signal
import subprocess

import pytest

from tests.e2e.daemon import (
    PIPES,
    POLICY,
    STRAY_WRITE,
    ask,
    event_report,
    first_grant,
    protected,
    reporting,
    running_daemon,
    stray_write,
)
from tests.support import KEYWALL, PYTHON, ROOT, TESTBIN, background, cpu_has, keywall, run

# Controls, a C1 control, a mark of direction, quotes, a backslash and a stray byte.
HOSTILE = os.fsdecode(b"a\"'\\\x1b[2J\n\r\xc2\x9b\xe2\x80\xae\xff} {x")
SAMPLE = re.compile(r'(keywall_\w+(?:\{(?:\w+="(?:[^"\\]|\\[\\"])*",?)+\})?) (\d+)')
RULES = f"""\
version: 1
match: {{programs: [{PYTHON}]}}
backend: mprotect
domains:
  db:
    protect: [libsqlite3.so.0]
    private-files: [/var/lib/billing]
    allow-syscalls: [files]
"""


@pytest.fixture
def daemon(public_tmp, monkeypatch):
    yield from running_daemon(public_tmp, monkeypatch)


def metrics():
    lines = keywall("metrics", check=True).stdout.splitlines()
    samples = [SAMPLE.fullmatch(line) for line in lines if not re.match("# (HELP|TYPE) ", line)]
    assert all(samples), lines
    return {sample[1]: int(sample[2]) for sample in samples}


def checks(result):
    return {check["name"]: check for check in json.loads(result.stdout)["checks"]}


def test_why_names_the_rule_and_a_remedy(daemon):
    assert ask("why", "billing")["event"] is None
    assert "No violation" in keywall("why", "billing", check=True).stdout
    assert 'no policy is named "other"' in keywall("why", "other").stderr

    assert stray_write() == -signal.SIGSEGV
    why = ask("why", "billing")
    assert (why["event"], why["outdated"]) == (ask("events")["events"][0], False)
    assert why["rule"] == {"file": str(daemon.policy), "line": 5, "key": "domains.db"}
    text = keywall("why", check=True).stdout
    assert f"{daemon.policy}:5: domains.db" in text
    assert all(remedy in text for remedy in why["remedies"])

    daemon.policy.write_text("mode: audit\n" + POLICY)
    keywall("reload", check=True)
    assert (ask("why")["rule"]["line"], ask("why")["outdated"]) == (6, True)
    daemon.policy.unlink()
    keywall("reload", check=True)
    assert "no longer in force" in keywall("why", "billing", check=True).stdout


def test_why_knows_every_cause(daemon):
    daemon.policy.write_text(RULES)
    keywall("reload", check=True)
    proto = (ROOT / "sdk/proto/keywall/v1/keywall.proto").read_text()
    lines = {"READ": 5, "WRITE": 5, "GATE": 5, "BARRED_CALL": 5, "CONFINED_WRITE": 5}
    lines |= {"SECOND_THREAD": 3, "PRIVATE_FILE": 7, "EXPOSED_KEY": 7}
    lines |= {"SYSCALL": 8, "CONFINED_CALL": 8, "CONFINED_READ": 5}
    causes = re.findall(r"^  CAUSE_(\w+) = (\d+);", proto, re.M)
    assert len(causes) > len(lines)
    with reporting(daemon) as send:
        for name, number in causes:
            send(event_report(first_grant(), cause=int(number), domain=b"db"))
            why = ask("why", "billing")
            assert (why["rule"]["line"], bool(why["remedies"])) == (lines.get(name, 2), True), name
            assert ("doesn't know" in why["explanation"]) == (name == "UNSPECIFIED")


def test_status_lists_processes_that_are_unprotected_or_under_an_older_policy(daemon):
    bare_command = (PYTHON, "-c", "print(flush=True); input()")
    with background(*bare_command, **PIPES) as bare, protected() as process:
        bare.stdout.readline()

        def standing():
            status = ask("status")
            listed = {one["pid"]: one["has_monitor"] for one in status["unprotected"]}
            outdated = [one["outdated"] for one in status["processes"]]
            return listed.get(bare.pid), listed.get(process.pid), outdated

        assert standing() == (False, None, [False])
        assert re.search(rf"^{bare.pid} .* billing +unprotected$", keywall("status").stdout, re.M)
        assert checks(keywall("doctor", "--json"))["processes"]["state"] == "problem"
        for text, outdated in (("# Moves every line.\n", False), ("jit: inspect\n", True)):
            daemon.policy.write_text(text + POLICY)
            keywall("reload", check=True)
            assert standing() == (False, None, [outdated])
        assert "billing (older)" in keywall("status").stdout

        daemon.start()
        assert standing() == (False, True, [])
        daemon.policy.write_text(POLICY.replace("match:", "match:\n  units: [other.service]"))
        keywall("reload", check=True)
        assert standing() == (None, None, [])


def test_metrics_follow_the_daemon(daemon):
    faults = 'keywall_events_total{policy="billing",outcome="fault",cause="write"}'
    assert faults not in metrics()
    assert [stray_write(), stray_write()] == [-signal.SIGSEGV] * 2
    daemon.policy.write_text("")
    keywall("reload")
    with protected():
        now = metrics()
    assert now[faults] == 2
    assert now['keywall_processes{policy="billing",level="basic"}'] == 1
    assert now['keywall_policies_origin{origin="last-good"}'] == 1
    assert now['keywall_reloads_total{result="refused"}'] == 1


def test_an_audited_site_is_one_event_with_its_count(daemon):
    program, library = TESTBIN / "described-user", TESTBIN / "libdescribed.so"
    daemon.policy.write_text(
        f"version: 1\nmode: audit\nmatch: {{programs: [{program}]}}\n"
        f"domains: {{subject: {{protect: [{library}]}}}}\n"
    )
    keywall("reload", check=True)
    keywall("run", "--", program, "read_often", 250, check=True)
    (event,) = ask("events")["events"]
    assert (event["outcome"], event["count"], event["address"] != 0) == ("audit", 250, True)
    assert metrics()['keywall_events_total{policy="billing",outcome="audit",cause="read"}'] == 1


def test_a_hostile_name_stays_text_in_every_output(daemon, public_tmp):
    program = shutil.copy(PYTHON, public_tmp / HOSTILE)
    (public_tmp / "link").symlink_to(program)
    daemon.policy.write_text(POLICY.replace(str(PYTHON), str(public_tmp / "link")))
    daemon.policy.with_name(f"{HOSTILE}.txt").touch()
    outputs = [keywall("reload", check=True, text=False).stderr]
    waits = (program, "-c", "import sqlite3; print(flush=True); input()")
    with (
        background(*waits, **PIPES) as bare,
        background(KEYWALL, "run", "--", *waits, **PIPES) as process,
        reporting(daemon) as send,
    ):
        assert bare.stdout.readline() == process.stdout.readline() == "\n"
        outputs.append(keywall("run", "--", program, "-c", STRAY_WRITE, text=False).stderr)
        name = os.fsencode(HOSTILE)
        send(event_report(first_grant(), domain=name, text=name))
        for verb in ("status", "domains", "events", "why"):
            outputs += [keywall(verb, *form, text=False).stdout for form in ([], ["--json"])]
        status = ask("status")
        assert metrics()['keywall_unprotected_processes{policy="billing"}'] == 1
    for shown in (status["processes"], status["unprotected"]):
        assert shown[0]["program"] == str(program).replace("\udcff", "\\xff")
    daemon.process.terminate()
    outputs.append(daemon.process.stderr.buffer.read())
    assert all(line.startswith(b"keywalld: ") for line in outputs[-1].splitlines())

    for output in outputs:
        text = output.decode()
        assert "[2J" in text
        assert text.replace("\n", "").isprintable() and "[2J\n" not in text, text


def test_slow_readers_hold_up_nobody_and_are_told_what_they_lost(daemon):
    """Neither the follower nor the reader of the log takes anything during the flood."""
    sent = 20_000
    with background(KEYWALL, "events", "--follow", "--json", **PIPES) as follower:
        follower.stdout.readline()
        follower.send_signal(signal.SIGSTOP)
        report = event_report(first_grant(), text=b"x" * 128)
        with reporting(daemon) as send:
            for _ in range(sent):
                send(report)
        assert (len(ask("events")["events"]), ask("reload")["ok"]) == (4096, True)

        follower.send_signal(signal.SIGCONT)
        got = lost = 0
        while got + lost < sent:
            batch = json.loads(follower.stdout.readline())
            got, lost = got + len(batch["events"]), lost + batch["lost"]
        assert (got + lost, lost > 0) == (sent, True)

    log = []
    while not (told := re.search(r"lost (\d+) entries", line := daemon.process.stderr.readline())):
        log.append(line)
    assert sum("fault: write" in line for line in log) + int(told[1]) == sent
    assert any("reloaded" in line for line in log)


def test_a_daemon_stops_although_nobody_reads_its_log(daemon):
    with reporting(daemon) as send:
        for report in [event_report(first_grant(), text=b"x" * 128)] * 1000:
            send(report)
    daemon.process.terminate()
    assert daemon.process.wait() == 0


def test_doctor_needs_no_daemon(public_tmp, monkeypatch):
    monkeypatch.setenv("KEYWALL_RUNTIME_DIR", str(public_tmp))
    result = keywall("doctor", "--json")
    found = checks(result)
    assert (found["cpu"]["state"] == "ok") == cpu_has("ospke")
    assert (found["monitor"]["state"], found["daemon"]["state"]) == ("ok", "missing")
    assert json.loads(result.stdout)["level"] == "basic"
    assert all(check["remedy"] for check in found.values() if check["state"] == "missing")

    command = shutil.copy(KEYWALL, public_tmp)  # Away from its monitor.
    result = run(command, "doctor", stderr=subprocess.STDOUT)
    assert (result.returncode, "PROBLEM  monitor" in result.stdout) == (1, True)
