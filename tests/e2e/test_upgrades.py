# SPDX-License-Identifier: Apache-2.0
"""Protection follows a program or a library when an upgrade points its symlink at a new file."""

import shutil
import signal
import subprocess

import pytest

from tests.e2e.daemon import PIPES, ask, idle_daemon
from tests.e2e.kills import reaches
from tests.e2e.upgrades import doctor_on_policies, policies_in_force, retarget, wait_for_programs
from tests.support import KEYWALL, background, keywall, run, wait_for

LEAKED, STOPPED, REFUSED = 42, -signal.SIGSEGV, 125
LIBRARY = f"static int secret = {LEAKED}; int *locate(void) {{ return &secret; }}"
PROGRAM = """
#include <stdio.h>
int *locate(void);
int main(void) { puts(""), fflush(stdout), getchar(); return *locate(); }
"""


@pytest.fixture
def app(public_tmp):
    """bin/app -> current/app, current -> v1 beside v2, and libvault.so.1 -> one of two files."""
    home = public_tmp / "app"
    for name in ("", "bin", "v1", "v2"):
        (home / name).mkdir(0o755)
    library = ("-shared", "-fPIC", "-Wl,-soname,libvault.so.1,-z,relro")
    run("gcc", *library, "-xc", "-", "-o", home / "libvault.so.1.0", input=LIBRARY, check=True)
    shutil.copy(home / "libvault.so.1.0", home / "libvault.so.1.1")
    (home / "libvault.so.1").symlink_to("libvault.so.1.0")
    linking = (f"-L{home}", f"-Wl,-rpath,{home}", "-l:libvault.so.1")
    run("gcc", "-xc", "-", "-o", home / "v1/app", *linking, input=PROGRAM, check=True)
    shutil.copy(home / "v1/app", home / "v2/app")
    (home / "current").symlink_to("v1")
    (home / "bin/app").symlink_to("../current/app")
    assert run(home / "bin/app").returncode == LEAKED
    return home


def policy_for(program, library):
    return f"version: 1\nmatch: {{programs: [{program}]}}\ndomains: {{v: {{protect: {library}}}}}\n"


@pytest.fixture
def daemon(public_tmp, monkeypatch, app):
    for daemon in idle_daemon(public_tmp, monkeypatch):
        daemon.policy.write_text(policy_for(app / "bin/app", app / "libvault.so.1"))
        daemon.start()
        yield daemon


def ending(program):
    return keywall("run", "--", program).returncode


@pytest.mark.parametrize(("link", "target"), [("bin/app", "../v2/app"), ("current", "v2")])
def test_the_daemon_follows_a_link_anywhere_on_a_programs_path(daemon, app, link, target):
    assert (ending(app / "bin/app"), ending(app / "v2/app")) == (STOPPED, REFUSED)
    retarget(app / link, target)
    wait_for_programs(app / "v2/app")
    assert (ending(app / "bin/app"), ending(app / "v1/app")) == (STOPPED, REFUSED)
    assert doctor_on_policies()["state"] == "ok"
    assert reaches(daemon.process.stderr, f"follows {app}/bin/app to {app}/v2/app")


def test_it_follows_at_once_and_again_and_through_a_folder_that_comes_later(daemon, app):
    for version in ("v3", "v4", "v5"):
        retarget(app / "current", version)
        assert ask("status")["origin"] == "files"
        shutil.copytree(app / "v1", app / "unpacked").rename(app / version)
        # Sooner than the look that it takes every ten seconds.
        wait_for_programs(app / version / "app", timeout=5)


def test_it_follows_the_path_of_a_policy_from_a_reload(daemon, app):
    (app / "other").symlink_to("v1")
    daemon.policy.write_text(policy_for(app / "other/app", "libz.so.1"))
    keywall("reload", check=True)
    retarget(app / "other", "v2")
    wait_for_programs(app / "v2/app", timeout=5)


def test_following_puts_no_edit_in_force_and_keeps_audit_mode(daemon, app):
    marker = daemon.policy.parent.with_name("audit.d") / "billing"
    marker.parent.mkdir(0o755)
    marker.touch()
    keywall("reload", check=True)
    daemon.policy.write_text("version: [")
    daemon.policy.with_name("new.yaml").write_text(policy_for("/usr/bin/env", "libz.so.1"))
    retarget(app / "current", "v2")
    wait_for_programs(app / "v2/app")
    (policy,) = ask("status")["policies"]
    assert (policy["domains"], policy["mode"]) == (["v"], "audit")
    assert ending(app / "bin/app") == LEAKED


def test_a_last_good_policy_follows_beside_a_broken_file(daemon, app):
    daemon.policy.with_name("bad.yaml").write_text("version: [")
    daemon.reboot()
    assert "THE LAST GOOD ONES" in daemon.start()
    retarget(app / "current", "v2")
    wait_for_programs(app / "v2/app")
    assert (ask("status")["origin"], ending(app / "bin/app")) == ("last-good", STOPPED)


def test_doctor_reports_a_program_that_the_policy_cannot_follow_until_it_can(daemon, app):
    shutil.copy("/sbin/ldconfig", app / "v2/app")
    retarget(app / "current", "v2")
    assert doctor_on_policies()["state"] == "problem"
    wait_for(lambda: "statically linked" in doctor_on_policies()["detail"])
    assert (ask("status")["origin"], ending(app / "bin/app")) == ("partial", REFUSED)
    assert reaches(daemon.process.stderr, "can't follow")

    shutil.copy(app / "v1/app", app / "v2/app")  # In place, so only the regular look sees it.
    wait_for_programs(app / "v2/app")
    assert (doctor_on_policies()["state"], ending(app / "bin/app")) == ("ok", STOPPED)


def test_a_policy_does_not_follow_to_the_program_of_another(daemon, app):
    daemon.policy.with_name("other.yaml").write_text(policy_for(app / "v2/app", "libz.so.1"))
    keywall("reload", check=True)
    before = policies_in_force()
    retarget(app / "current", "v2")
    wait_for(lambda: "another policy matches" in doctor_on_policies()["detail"])
    assert policies_in_force() == before


def test_a_link_that_others_can_move_is_followed_only_by_a_reload(daemon, app):
    (app / "bin").chmod(0o777)
    retarget(app / "bin/app", "../v2/app")
    wait_for(lambda: "others can move the path" in doctor_on_policies()["detail"])
    assert ending(app / "bin/app") == REFUSED
    keywall("reload", check=True)
    assert (doctor_on_policies()["state"], ending(app / "bin/app")) == ("ok", STOPPED)


def test_a_library_counts_once_and_the_daemon_follows_its_link(daemon, app):
    def libraries():
        options = {**PIPES, "stderr": subprocess.DEVNULL}
        with background(KEYWALL, "run", "--", app / "bin/app", **options) as process:
            process.stdout.readline()
            (domain,) = ask("domains", process.pid)["processes"][0]["domains"]
            return domain["libraries"], domain["libraries_loaded"]

    assert libraries() == ([f"{app}/libvault.so.1.0"], 1)
    retarget(app / "libvault.so.1", "libvault.so.1.1")
    assert reaches(daemon.process.stderr, f"to {app}/libvault.so.1.1")
    assert libraries() == ([f"{app}/libvault.so.1.1"], 1)


def test_a_library_stays_protected_with_no_daemon_to_follow_it(daemon, app):
    daemon.kill()
    retarget(app / "libvault.so.1", "libvault.so.1.1")
    (app / "libvault.so.1.0").unlink()
    assert (run(app / "bin/app").returncode, ending(app / "bin/app")) == (LEAKED, STOPPED)
