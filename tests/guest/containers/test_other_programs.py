# SPDX-License-Identifier: Apache-2.0
"""More of Debian's programs, in a container whose image is this machine's own root."""

import lzma
import ssl
from contextlib import suppress
from pathlib import Path

import pytest

from tests.e2e.daemon import ask
from tests.guest.containers.bundle import CAPABILITIES, Bundle
from tests.guest.containers.services import WEB, Web, install, processes_in
from tests.support import wait_for

pytestmark = pytest.mark.machine(kernel="6.12", boot="containers")

HAPROXY = """
global
    chroot /tmp
    user nobody
    nbthread 2
    maxconn 16
frontend web
    mode http
    timeout client 60s
    bind 127.0.0.1:{port} ssl crt /etc/tls/both.key
    http-request return status 200
"""
REDIS = """
port 0
bind 127.0.0.1
tls-port {port}
tls-cert-file /etc/tls/tls.crt
tls-key-file /etc/tls/tls.key
tls-auth-clients no
"""


@pytest.fixture
def container(module_daemon, public_tmp):
    bundle = Bundle(public_tmp / "other")
    bundle.image = Path("/")
    bundle.capabilities = [*CAPABILITIES, "CAP_SYS_CHROOT"]
    with bundle.mounted():
        yield bundle


@pytest.mark.parametrize(
    ("command", "settings", "uid"),
    [(("/usr/sbin/haproxy", "-f"), HAPROXY, 0), (("/usr/bin/redis-server",), REDIS, 65534)],
    ids=["haproxy", "redis"],
)
def test_a_server_reaches_full(module_daemon, container, public_tmp, command, settings, uid):
    match = {"containers": True, "programs": command[0]}
    install(module_daemon, web={**WEB, "match": match, "jit": "inspect"})
    web = Web(public_tmp)
    (web.secret / "both.key").write_text(web.key.read_text() + (web.secret / "tls.crt").read_text())
    (web.settings / "settings").write_text(settings.format(port=web.port))
    for place, source in web.mounts.items():
        container.mount(place, source)
    container.start("web", *command, "/etc/web/settings", uid=uid)

    def shakes_hands():
        assert container.state()["status"] == "running", container.log.read_text()
        with suppress(ConnectionError):
            return ssl.get_server_certificate(("127.0.0.1", web.port))

    assert wait_for(shakes_hands) == (web.secret / "tls.crt").read_text()
    assert [one["level"] for one in processes_in("other")] == ["full"]
    assert ask("verify", "web")["copies"] == 0


def test_xz_has_its_library_confined(module_daemon, container):
    match = {"containers": True, "programs": "/usr/bin/xz"}
    domains = {"lzma": {"confine": "liblzma.so.5"}}
    install(module_daemon, xz={"version": 1, "match": match, "domains": domains})
    (container.root / "text.xz").write_bytes(lzma.compress(b"unpacked\n"))
    container.start("xz", "sh", "-c", "xz -dc -T2 /text.xz; sleep 1000 | xz")
    container.await_output("unpacked")
    wait_for(lambda: any(one["domains"] for one in processes_in("other")), "xz")
    (process,) = processes_in("other")
    assert process["program"] == "/usr/bin/xz" and process["domains"][0]["kind"] == "confine"
