# SPDX-License-Identifier: Apache-2.0
"""keywalld is killed at 100 points of start-up and reload, and the kernel is asked what holds."""

import random
import tempfile
from pathlib import Path

import pytest

from tests.e2e.daemon import Daemon
from tests.e2e.kills import Generations, choose, generation_in, kill_reload, kill_start
from tests.guest.hooks.driver import results
from tests.guest.system import remove_pins
from tests.support import KEYWALLD, MONITOR, TESTBIN, run

pytestmark = [pytest.mark.long, pytest.mark.machine(kernel="6.12"), pytest.mark.timeout(3000)]


class Rig:
    def __init__(self, directory):
        self.directory = directory
        self.daemon = Daemon(directory)
        policies = self.daemon.policy.parent
        policies.mkdir()
        self.daemon.command = [KEYWALLD, "--policies", policies, "--state-dir", directory / "state"]
        self.files = Generations(policies, TESTBIN / "hook_probe", count=2)

    def in_force(self):
        """The generation that each program gets, with the real monitor. None starts without."""
        assert run(self.files.programs[0]).returncode == 127
        monitored = {"LD_AUDIT": str(MONITOR)}
        ids = [int(results(path, "grant", env=monitored)[0]) for path in self.files.programs]
        return {generation_in(Path(f"/run/keywall/grants/{grant:016x}.grant")) for grant in ids}

    def start(self, trace, point=None):
        self.files.write_next()
        return kill_start(self.daemon.command, self.directory / trace, point)

    def reload(self, trace, point=None):
        self.files.write_next()
        return kill_reload(self.daemon.process, self.directory / trace, point)


@pytest.fixture(scope="module")
def rig():
    with tempfile.TemporaryDirectory() as name:
        rig = Rig(Path(name))
        try:
            rig.files.write_next()
            assert ": ready;" in rig.daemon.start()
            rig.reload("reload")
            rig.start("start")
            yield rig
        finally:
            rig.daemon.kill()
            run(KEYWALLD, "--unload")
            remove_pins()


@pytest.mark.parametrize("seed", range(10))
def test_ten_kills_leave_the_old_policies_or_the_new(rig, seed):
    chance, hits = random.Random(seed), 0
    old = rig.in_force()
    for phase in ["start"] * 7 + ["reload"] * 3:
        if phase == "reload":
            assert ": ready;" in rig.daemon.start()
            old = {rig.files.latest}
        point = choose(rig.directory / phase, chance)
        hits += getattr(rig, phase)("trace", point)
        now = rig.in_force()
        assert now in (old, {rig.files.latest}), (phase, point)
        old = now
    assert hits >= 7
