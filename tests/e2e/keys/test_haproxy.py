# SPDX-License-Identifier: Apache-2.0
"""haproxy compiles its regexes with PCRE2's JIT, and can take a key over its socket."""

import socket

import pytest

from tests.e2e.keys.haproxy import PATH, haproxy
from tests.e2e.protected import threads_allowed
from tests.e2e.tls.site import make_pair, verify


def set_certificate(site):
    key, certificate = site.directory / "new.pem", site.directory / "new.crt"
    make_pair(key, certificate, "site", "p256")
    name, pair = site.certificate("site"), certificate.read_text() + key.read_text()
    replies = ""
    for command in (f"set ssl cert {name} <<\n{pair}\n", f"commit ssl cert {name}\n"):
        with socket.socket(socket.AF_UNIX) as admin:
            admin.connect(str(site.directory / "admin.sock"))
            admin.sendall(command.encode())
            replies += admin.makefile().read()
    return replies


@pytest.mark.both_places
@pytest.mark.machine(kernel="6.12")
def test_regex_acls_work_and_a_key_from_the_socket_is_refused(site, backend):
    under = site.under(backend, jit="inspect", **(threads_allowed(backend) or {}))
    with haproxy(site) as pid:
        assert verify(site.policy, pid)["copies"] > 0
        assert "Success!" in set_certificate(site)
    with haproxy(site, under) as pid:
        assert "Success!" not in set_certificate(site)
        assert site.curl("site", path=PATH).stdout == "hello"
        assert "403" in site.curl("site", path="/admin7/a.php").stdout
        assert verify(site.policy, pid)["copies"] == 0
    lines = [line for line in site.log.read_text().splitlines() if line.startswith("keywall")]
    assert lines and all("it came from memory or a socket" in line for line in lines), lines
