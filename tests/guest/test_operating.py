# SPDX-License-Identifier: Apache-2.0
"""Operating keywalld where that takes root, the hooks, or a journal."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.e2e.daemon import POLICY, ask, event_report, first_grant, idle_daemon, reporting
from tests.guest.hooks.driver import waiting
from tests.guest.system import PINS, attached_hooks
from tests.support import KEYWALL, KEYWALLD, TESTBIN, background, keywall, run, wait_for

ON_ONE_KERNEL = pytest.mark.machine(kernel="6.12")
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


@pytest.fixture
def daemon(public_tmp, monkeypatch):
    """Without hooks, and not yet started."""
    yield from idle_daemon(public_tmp, monkeypatch)


def policy_for(program, library="libz.so.1", extra=""):
    domains = f"domains: {{z: {{protect: [{library}]}}}}"
    return f"version: 1\nmatch: {{programs: [{program}]}}\n{domains}\n{extra}"


@contextmanager
def mounted(*words):
    run("mount", *words, check=True)
    try:
        yield
    finally:
        run("umount", "--lazy", words[-1], check=True)


def test_doctor_probes_the_kernel_without_privilege():
    report = json.loads(keywall("doctor", "--json", check=True, **NOBODY).stdout)
    states = {check["name"]: check["state"] for check in report["checks"]}
    newer = "missing" if os.uname().release.startswith("6.1.") else "ok"
    assert (states.pop("mseal"), states.pop("signal-frames")) == (newer, newer)
    assert {name for name in states if states[name] != "ok"} == {"module", "daemon"}


@ON_ONE_KERNEL
def test_doctor_gives_the_lsm_list_and_notices_lockdown(tmp_path):
    (tmp_path / "lsm").write_text("capability,apparmor")
    (tmp_path / "lockdown").write_text("none [integrity] confidentiality\n")
    with mounted("--bind", tmp_path, "/sys/kernel/security"):
        text = keywall("doctor").stdout
    assert "add lsm=capability,apparmor,bpf" in text
    assert "mokutil --import" in text


@ON_ONE_KERNEL
def test_a_full_disk_loses_no_policy(daemon):
    def fill(directory):
        assert "No space" in run("dd", "if=/dev/zero", f"of={directory}/filler", "bs=4k").stderr

    def domains():
        status = ask("status")
        return status["origin"], status["policies"][0]["domains"]

    small = ("--mkdir", "-t", "tmpfs", "-o", "size=64k,mode=755", "tmpfs")
    with mounted(*small, daemon.store.parent):
        with mounted(*small, daemon.runtime):
            daemon.start()
            saved = daemon.store.read_bytes()
            fill(daemon.store.parent)
            daemon.policy.write_text(POLICY.replace("db:", "second:"))
            assert "not saved" in keywall("reload", check=True).stderr
            assert "No space" in ask("status")["store_error"]

            fill(daemon.runtime)
            daemon.policy.write_text(POLICY.replace("db:", "third:"))
            assert "No space" in keywall("reload").stderr
            daemon.start()
            assert domains() == ("last-good", ["second"])
            daemon.kill()

        daemon.policy.write_text("")  # As an editor leaves it on a full disk.
        daemon.start()
        assert (domains(), daemon.store.read_bytes()) == (("last-good", ["db"]), saved)
        assert sorted(os.listdir(daemon.store.parent)) == ["filler", "last-good"]


@ON_ONE_KERNEL
def test_keywall_off_loads_and_publishes_nothing(daemon, tmp_path):
    daemon.command = [KEYWALLD, "--policies", daemon.policy.parent]
    del os.environ["KEYWALL_RUNTIME_DIR"]
    (tmp_path / "cmdline").write_text('quiet keywall=off other="a keywall=on"\n')
    with mounted("--bind", tmp_path / "cmdline", "/proc/cmdline"):
        assert "nothing is protected" in daemon.start()
        status = ask("status")
        assert (status["origin"], status["policies"], PINS.exists()) == ("off", [], False)
        assert not Path("/run/keywall/grants").exists()
        ran = keywall("run", "--", "echo", "ran", check=True)
        assert (ran.stdout, "keywall=off" in ran.stderr) == ("ran\n", True)
    daemon.kill()
    run(KEYWALLD, "--unload", check=True)


@ON_ONE_KERNEL
def test_the_journal_gets_fields_and_a_hostile_name_adds_none(daemon):
    def entries():
        lines = run("journalctl", "-o", "json", "-t", "keywalld").stdout.splitlines()
        found = {entry["KEYWALL_TYPE"]: entry for entry in map(json.loads, lines)}
        return "event" in found and found

    Path("/etc/machine-id").write_text("0123456789abcdef" * 2 + "\n")
    # As systemd does for a service.
    announce = 'export JOURNAL_STREAM=$(stat -L -c %d:%i /proc/$$/fd/2); exec "$@"'
    with background("/lib/systemd/systemd-journald", stderr=subprocess.DEVNULL):
        wait_for(lambda: run("systemd-cat", "true").returncode == 0, "journald")
        with background("systemd-cat", "sh", "-c", announce, "sh", *daemon.command):
            wait_for((daemon.runtime / "admin.sock").exists)
            with reporting(daemon) as send:
                send(event_report(first_grant(), domain=b"db", text=b'"\x1b\nPRIORITY=0'))
            found = wait_for(entries, "the journal")
    event = found["event"]
    assert (found["ready"]["PRIORITY"], event["PRIORITY"]) == ("6", "4")
    assert event["KEYWALL_PROGRAM"] == r'"\x1b\x0aPRIORITY=0'
    fields = [event[f"KEYWALL_{name}"] for name in ("POLICY", "DOMAIN", "CAUSE", "PID")]
    assert fields == ["billing", "db", "write", str(os.getpid())]


@ON_ONE_KERNEL
class TestWithHooks:
    """In order, on one daemon."""

    def test_what_runs_unprotected_and_what_was_stopped(self, module_daemon, public_tmp):
        probe = shutil.copy(TESTBIN / "hook_probe", public_tmp)
        with waiting(probe, "wait", env={}) as (pid, _):
            module_daemon.install(policy_for(probe))
            assert [process["pid"] for process in ask("status")["unprotected"]] == [pid]
            assert json.loads(keywall("status", "--json", **NOBODY).stdout)["unprotected"] == []
        assert run(probe).returncode == 127
        why = ask("why", "policy")
        assert (why["event"]["cause"], why["rule"]["line"]) == ("no-monitor", 2)
        assert "keywall enable policy" in why["remedies"][0]
        assert "No violation" in keywall("why", "policy", **NOBODY).stdout
        assert "only root" in keywall("metrics", **NOBODY).stderr
        assert ask("doctor")["level"] == "full"

    def test_an_audited_site_is_one_event_with_its_count(self, module_daemon):
        program = TESTBIN / "described-user"
        module_daemon.install(policy_for(program, TESTBIN / "libdescribed.so", "mode: audit"))
        keywall("run", "--", program, "read_often", 250, check=True)
        audited = [event for event in module_daemon.events() if event["outcome"] == "audit"]
        assert [(event["cause"], event["count"]) for event in audited] == [("read", 250)]

    def test_an_upgrade_with_broken_files_and_then_unload(self, module_daemon, public_tmp):
        probe = shutil.copy(TESTBIN / "hook_probe", public_tmp)
        module_daemon.install(policy_for(probe))
        for words in (["--policies", module_daemon.policies], ["--unload"]):
            assert "already running" in run(KEYWALLD, *words).stderr
        with waiting(KEYWALL, "run", "--", probe, "wait", env={}) as (pid, _):
            module_daemon.process.send_signal(signal.SIGTERM)
            module_daemon.process.wait()
            assert "still in force" in run(KEYWALLD, "--no-hooks").stderr

            (version,) = PINS.iterdir()
            version.rename(PINS / "v0")
            (module_daemon.policies / "policy.yaml").write_text("")
            too_long = shutil.copy("/bin/true", public_tmp / ("x" * 250))
            (module_daemon.policies / "long.yaml").write_text(policy_for(too_long))
            module_daemon.start()
            status = ask("status")
            assert (status["origin"], len(status["policies"])) == ("last-good", 1)
            assert [(one["pid"], one["has_monitor"]) for one in status["unprotected"]] == [
                (pid, True)
            ]
        assert (list(PINS.iterdir()), run(probe).returncode) == ([version], 127)
        wait_for(lambda: attached_hooks() == 1, "the old hooks to go")

        module_daemon.kill()
        run(KEYWALLD, "--unload", check=True)
        assert run(probe).returncode == 0
        assert not PINS.exists() and not Path("/run/keywall").exists()
