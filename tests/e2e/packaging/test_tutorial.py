# SPDX-License-Identifier: Apache-2.0
"""The tutorial and the README, typed into a fresh Debian. Each test goes on from the one before."""

import shutil

import pytest

from tests.e2e.manual.transcript import blocks, follow
from tests.e2e.packaging.server import Server
from tests.guest.harness import debian_root
from tests.guest.harness.machine import Machine
from tests.guest.harness.systemd_guest import SystemdGuest

pytestmark = [pytest.mark.long, pytest.mark.timeout(2400)]

TUTORIAL = "docs/tutorial.md"


def installing(page):
    """What follows "./dev package", for which the fixture "packages" stands."""
    first, _, rest = blocks(page, "sh")[0].partition("\n")
    assert first == "./dev package"
    return rest


@pytest.fixture(scope="module")
def server(packages):
    root = debian_root.fetch("libxml2-utils")
    with SystemdGuest(root, Machine()) as guest:
        server = Server(guest)
        shutil.copytree(packages["keywall"].parent, guest.directory / "build/packages")
        root.copy_dependencies(
            [packages["keywall"], packages["keywall-runtime"]], server.repository
        )
        guest.boot()
        server.use_only_repository()
        server.write(
            "/etc/apt/apt.conf.d/yes", 'APT::Get::Assume-Yes "1"; APT::Sandbox::User root;'
        )
        server.publish()
        server.sh(f'cd /run/job; sudo() {{ "$@"; }}\n{installing(TUTORIAL)}\nmkdir /root/work')
        yield server


def typed_into(server):
    return lambda script: server.guest.run(f"cd /root/work\n{script}")


def test_the_tutorial_prints_what_it_shows(server):
    assert follow(TUTORIAL, typed_into(server)) > 15


def test_the_readme_prints_what_it_shows(server):
    assert installing("README.md") in installing(TUTORIAL)
    server.sh("rm -r /etc/keywall/policies.d/* /etc/keywall/disabled.d")
    ready = "/usr/share/keywall/policies/nginx.yaml"
    assert server.keywall(f"verify {ready}", status=1)["copies"] > 0
    assert follow("README.md", typed_into(server)) == 2


def test_enable_shows_its_steps_and_colours_only_on_a_terminal(server):
    shown = server.sh("TERM=xterm script -qec 'keywall enable nginx' /dev/null </dev/null")
    plain = server.sh("keywall enable nginx 2>&1")
    for words in ("restarting nginx.service...", "to load a key", "at level \x1b[32mfull\x1b[0m"):
        assert words in shown and words not in plain
    assert "nginx as www-data: 2 processes at level full" in plain
