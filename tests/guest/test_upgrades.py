# SPDX-License-Identifier: Apache-2.0
"""Under the hooks, a program whose symlink has moved doesn't start unprotected."""

import os
import shutil
from pathlib import Path

import pytest

from tests.e2e.upgrades import doctor_on_policies, retarget, wait_for_programs
from tests.support import keywall, run, wait_for

pytestmark = pytest.mark.machine(kernel="6.12")
NOBODY = 65534
NO_MONITOR = 127


@pytest.fixture
def link(system_daemon, public_tmp):
    """Leads to "old", beside "new". A policy names it."""
    home = public_tmp / "app"
    home.mkdir(0o755)
    for name in ("old", "new"):
        shutil.copy("/usr/bin/true", home / name)
    link = home / "app"
    link.symlink_to("old")
    system_daemon.install(f"version: 1\nmatch: {{programs: [{link}]}}\njit: deny")
    assert (run(link).returncode, run(home / "new").returncode) == (NO_MONITOR, 0)
    return link


def test_the_hooks_stop_the_new_program_whether_or_not_it_can_be_protected(link):
    retarget(link, "new")
    wait_for_programs(link.with_name("new"))
    assert (run(link).returncode, keywall("run", "--", link).returncode) == (NO_MONITOR, 0)

    static = shutil.copy("/sbin/ldconfig", link.with_name("static"))
    assert run(static, "--version").returncode == 0
    retarget(link, "static")
    wait_for(lambda: "statically linked" in doctor_on_policies()["detail"])
    result = run(link, "--version")
    assert result.returncode < 0 and result.stdout == ""


def test_a_user_who_owns_the_link_moves_the_policy_only_to_its_own_files(link):
    os.chown(link.parent, NOBODY, NOBODY)
    retarget(link, "new")
    wait_for(lambda: "others can move the path" in doctor_on_policies()["detail"])
    assert run(link.with_name("new")).returncode == 0

    os.chown(link.with_name("new"), NOBODY, NOBODY)
    wait_for_programs(link.with_name("new"))
    assert run(link).returncode == NO_MONITOR


def test_a_start_by_the_link_is_stopped_before_the_daemon_has_followed_it(system_daemon, link):
    system_daemon.kill()
    retarget(link, "new")
    assert (run(link).returncode, run(link.with_name("new")).returncode) == (NO_MONITOR, 0)
    # The same path under another root is another program.
    jail = link.with_name("jail")
    (jail / link.parent.relative_to("/")).mkdir(parents=True)
    shutil.copy("/sbin/ldconfig", jail / link.relative_to("/").with_name("new"))
    (jail / link.relative_to("/")).symlink_to("new")
    assert run("chroot", jail, link, "--version").returncode == 0


def test_doctor_sees_a_link_move_while_the_daemon_is_down(system_daemon, link):
    system_daemon.kill()
    installed = shutil.copytree(system_daemon.policies, Path("/etc/keywall/policies.d"))
    try:
        assert doctor_on_policies()["state"] == "ok"
        retarget(link, "new")
        check = doctor_on_policies()
        assert (check["state"], check["remedy"]) == ("problem", "systemctl start keywalld")
    finally:
        shutil.rmtree(installed.parent)
