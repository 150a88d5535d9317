# SPDX-License-Identifier: Apache-2.0
"""Debian's haproxy on loopback, with regex ACLs that each request is matched against."""

import subprocess
from contextlib import contextmanager

from tests.e2e.tls.site import children_of
from tests.support import background, wait_for

PATH = "/abba"
ACLS = 20


@contextmanager
def haproxy(site, prefix=()):
    """Gives the pid of its one process, which has one thread."""
    key, certificate = site.add("site", "p256")
    # haproxy would take a name that ends in ".key" for the other half of a certificate's.
    pair = site.directory / "live/site/privkey.pem"
    pair.parent.mkdir(parents=True, exist_ok=True)
    pair.write_text(certificate.read_text() + key.read_text())
    site.hosts["site"] = (pair, pair, "")
    denials = "".join(
        f" http-request deny if {{ path_reg ^/(admin|private){number}/.*[.](php|cgi)$ }}\n"
        for number in range(ACLS)
    )
    (site.directory / "haproxy.cfg").write_text(f"""global
 nbthread 1
 maxconn 100
 stats socket {site.directory}/admin.sock level admin
defaults
 mode http
 timeout client 1m
frontend site
 bind 127.0.0.1:{site.port} ssl crt {site.certificate("site")}
{denials} http-request return content-type text/plain string hello if {{ path_reg ^/(a|b)+$ }}
""")
    command = (*prefix, "/usr/sbin/haproxy", "-db", "-f", site.directory / "haproxy.cfg")
    with (
        site.log.open("w") as log,
        background(*command, stdout=log, stderr=subprocess.STDOUT) as top,
    ):
        wait_for(lambda: site.curl("site", path=PATH).stdout or top.poll() is not None, "haproxy")
        assert top.poll() is None, site.log.read_text()
        try:
            yield (children_of(top.pid) or [top.pid])[0]
        finally:
            top.terminate()
            top.wait()
