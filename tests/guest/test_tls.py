# SPDX-License-Identifier: Apache-2.0
"""tls-keys under the system daemon and its hooks."""

import os
import signal

import pytest

from tests.e2e.tls.site import NGINX, Site, free_port, verify
from tests.guest.system import unit
from tests.support import KEYWALL, background, run, wait_for

pytestmark = pytest.mark.machine(kernel="6.12")


@pytest.fixture
def site(public_tmp):
    return Site(public_tmp / "site", workers=1)


def install(daemon, site, match):
    daemon.install(site.policy_text(session_keys=True, match=match))
    site.policy = daemon.policies / "policy.yaml"


def levels(daemon):
    return {process["pid"]: process["domains"][0]["level"] for process in daemon.processes()}


def test_nginx_in_a_unit(system_daemon, site):
    site.issue("site", "p256")
    install(system_daemon, site, {"units": ["nginx.service"], "programs": [NGINX]})
    nginx = site.configure()
    with unit("nginx.service") as in_unit, site.started([*in_unit, *nginx]):
        assert site.serves_every_host()
        workers = site.settled_workers()
        site.issue("site", "ed25519", number=2)
        run(*nginx, "-t", check=True)
        run(*nginx, "-s", "reload", check=True)
        site.settled_workers(besides=workers)
        assert site.serves_every_host()

        old = site.master
        try:
            os.kill(old, signal.SIGUSR2)
            wait_for(lambda: site.master not in (None, old), "the new master")
            site.settled_workers()
        finally:
            site.stop(old)
        assert site.serves_every_host()
        report = verify(site.policy)
        assert {process["pid"] for process in report["processes"]} == set(site.processes())
        assert report["copies"] == 0
        assert [levels(system_daemon)[pid] for pid in site.processes()] == ["basic", "full"]
    assert system_daemon.events() == []


def test_redis_needs_only_a_policy(system_daemon, site):
    key, certificate = site.add("site", "p256")
    os.chown(key, 65534, 65534)
    port = free_port()
    files = ("--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no")
    redis = ("/usr/bin/redis-server", "--bind", "127.0.0.1", "--port", 0, "--tls-port", port)
    nobody = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
    client = ("redis-cli", "--tls", "--cacert", certificate, "-p", port)

    def copies_in(*prefix):
        with background(*nobody, *prefix, *redis, *files, "--save", "", cwd="/") as server:
            wait_for(lambda: run(*client, "ping").stdout or server.poll() is not None, "redis")
            assert run(*client, "echo", "hello", check=True).stdout == "hello\n"
            return verify(site.policy, server.pid)["copies"], levels(system_daemon).get(server.pid)

    site.under("auto")
    copies, level = copies_in()
    assert copies > 0 and level is None
    install(system_daemon, site, {"programs": ["/usr/bin/redis-server"]})
    assert copies_in(KEYWALL, "run", "--") == (0, "full")
