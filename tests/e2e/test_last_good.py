# SPDX-License-Identifier: Apache-2.0
"""Whatever happens to the files or to the daemon, a whole set of policies stays in force."""

import random
import shutil
import signal
from collections import Counter
from pathlib import Path

import pytest

from tests.e2e.daemon import POLICY, ask, idle_daemon, stray_write
from tests.e2e.kills import Generations, choose, generation_in, kill_reload, kill_start
from tests.support import keywall


@pytest.fixture
def daemon(public_tmp, monkeypatch):
    yield from idle_daemon(public_tmp, monkeypatch)


def add(daemon, name, program):
    path = daemon.policy.with_name(f"{name}.yaml")
    domains = "domains: {z: {protect: [libz.so.1]}}"
    path.write_text(f"version: 1\nmatch: {{programs: [{program}]}}\n{domains}\n")
    return path


def in_force():
    status = ask("status")
    return status["origin"], {policy["name"]: policy["domains"] for policy in status["policies"]}


@pytest.mark.parametrize("end", ["kill", "reboot"])
def test_the_last_good_policies_outlast_broken_files(daemon, end):
    daemon.start()
    before = ask("status")["policies"]
    daemon.policy.write_text(POLICY.replace("db:", "store:"))
    bad = daemon.policy.with_name("bad.yaml")
    bad.write_text("version: 1\njit: yes\n")
    assert keywall("reload").returncode == 1
    assert in_force()[0] == "last-good"

    getattr(daemon, end)()
    assert "THE LAST GOOD ONES" in daemon.start()
    assert (ask("status")["policies"], stray_write()) == (before, -signal.SIGSEGV)
    assert ask("why", "billing")["rule"]["line"] == 5
    for verb, status in (("status", 0), ("doctor", 1)):
        result = keywall(verb)
        assert (result.returncode, "THE LAST GOOD ONES" in result.stdout) == (status, True)
        assert f"{bad}:2:6" in result.stdout

    bad.unlink()
    keywall("reload", check=True)
    assert in_force() == ("files", {"billing": ["store"]})


def test_at_first_start_one_missing_program_or_unit_costs_only_its_policy(daemon):
    add(daemon, "gone", "/no/such/program")
    add(daemon, "unit", "").write_text("version: 1\nmatch: {units: [no-such.service]}\njit: deny")
    assert "ONLY PART" in daemon.start()
    assert (in_force(), stray_write()) == (("partial", {"billing": ["db"]}), -signal.SIGSEGV)
    assert ask("status")["error_count"] == 2


def test_a_removed_program_keeps_its_policy_and_holds_back_no_new_one(daemon, public_tmp):
    program = Path(shutil.copy("/bin/true", public_tmp))
    add(daemon, "tool", program)
    daemon.start()
    daemon.reboot()
    program.unlink()
    add(daemon, "new", "/bin/cat")
    daemon.policy.rename(daemon.policy.with_name("renamed.yaml"))  # It overlaps its old self.
    daemon.start()
    assert in_force() == ("last-good", {"billing": ["db"], "tool": ["z"], "new": ["z"]})


def test_a_disabled_policy_does_not_come_back(daemon, public_tmp):
    daemon.start()
    daemon.policy.write_text("")
    add(daemon, "gone", "/no/such/program")
    (public_tmp / "disabled.d").mkdir(0o755)
    (public_tmp / "disabled.d/billing").touch()
    daemon.start()
    assert in_force() == ("last-good", {})


@pytest.mark.parametrize("harm", ["cut", "future", "writable", "elsewhere"])
def test_a_store_that_cannot_be_trusted_is_not_used_nor_replaced(daemon, harm):
    daemon.start()
    daemon.reboot()
    daemon.policy.write_text("")
    good = daemon.store.read_bytes()
    harmed = {"cut": good[:-20], "future": good.replace(b"\n", b"9\n", 1)}.get(harm, good)
    daemon.store.write_bytes(harmed)
    daemon.store.chmod(0o666 if harm == "writable" else 0o600)
    if harm == "elsewhere":
        daemon.command[3] = daemon.policy.parent.rename(daemon.runtime.with_name("other"))
    log = daemon.start()
    assert (daemon.process.wait(), daemon.store.read_bytes()) == (1, harmed)
    assert (f"can't use {daemon.store}" in log) == (harm != "elsewhere")


def test_with_no_record_of_what_is_in_force_a_start_lifts_nothing(daemon):
    daemon.start()
    daemon.store.unlink()
    (daemon.runtime / "last-good").unlink()
    daemon.policy.write_text("")
    add(daemon, "new", "/bin/cat")
    assert "an earlier daemon stay in force" in daemon.start()
    assert (daemon.process.wait(), stray_write()) == (1, -signal.SIGSEGV)


def published(daemon):
    """The generation of each grant that `keywall run` would use."""
    grants = (daemon.runtime / "matches").read_text().split("\0")[4::4]
    return [generation_in(Path(grant)) for grant in grants]


def test_a_kill_at_any_point_leaves_the_old_policies_or_the_new(daemon, tmp_path):
    daemon.policy.unlink()
    files = Generations(daemon.policy.parent, "/bin/true")
    bad = daemon.policy.with_name("bad.yaml")
    acts = {
        "start": lambda *where: daemon.kill() or kill_start(daemon.command, *where),
        "reload": lambda *where: kill_reload(daemon.process, *where),
    }
    for phase, act in acts.items():
        files.write_next()
        daemon.start()
        files.write_next()
        act(tmp_path / phase)
    daemon.start()

    chance, seen, old = random.Random(8), Counter(), files.latest
    for phase in [*acts] * 50:
        files.write_next()
        point = choose(tmp_path / phase, chance)
        seen["hits"] += acts[phase](tmp_path / "trace", point)
        allowed = [[old] * 3, [files.latest] * 3]
        assert published(daemon) in allowed, (phase, point)
        seen[phase, published(daemon)[0] == old] += 1

        # The next daemon gets no help from the files.
        bad.touch()
        chance.choice([daemon.kill, daemon.reboot])()
        assert "THE LAST GOOD ONES" in daemon.start(), (phase, point)
        assert published(daemon) in allowed, (phase, point)
        old = published(daemon)[0]
        bad.unlink()
    assert len(seen) == 5 and seen["hits"] >= 90, seen
