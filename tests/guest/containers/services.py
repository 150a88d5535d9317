# SPDX-License-Identifier: Apache-2.0
"""What runs in the containers, its policies, and how to see that it is protected."""

import json
import socket
import ssl
import tempfile
from contextlib import suppress
from pathlib import Path

from tests.e2e.daemon import ask
from tests.e2e.tls.site import free_port, make_pair
from tests.support import wait_for

WEB = {
    "version": 1,
    "match": {"containers": True, "programs": ["/usr/sbin/nginx"]},
    "domains": {"tls": {"tls-keys": ["/etc/tls/*.key"]}},
}
PARSER = {
    "version": 1,
    "match": {"containers": True, "programs": ["/usr/bin/python3"]},
    "domains": {"xml": {"confine": ["libexpat.so.1"], "reads": "lent"}},
}
NGINX = ("nginx", "-e", "stderr", "-c", "/etc/web/nginx.conf")
# It says what it has parsed, and stays.
PARSE = """
import pyexpat, signal
parser = pyexpat.ParserCreate()
parser.StartElementHandler = lambda name, attributes: print("parsed", name, flush=True)
parser.Parse("<a/>", True)
signal.pause()
"""


def install(daemon, **policies):
    for name, policy in policies.items():
        daemon.install(json.dumps(policy), name)


class Web:
    """nginx's folders /etc/web and /etc/tls. The second is laid out as a Secret."""

    def __init__(self, directory):
        self.port = free_port()
        self.settings, self.secret = directory / "web", directory / "tls"
        self.mounts = {"/etc/web": self.settings, "/etc/tls": self.secret}
        self.key = self.secret / "tls.key"
        self.settings.mkdir(parents=True)
        self.secret.mkdir()
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (self.settings / "nginx.conf").write_text(f"""
            daemon off; user nobody nogroup; pid /tmp/nginx.pid; error_log stderr; events {{}}
            http {{
                {"".join(f"{kind}_temp_path /tmp/{kind};" for kind in kinds)}
                access_log off;
                server {{
                    listen 127.0.0.1:{self.port} ssl; return 200 hello;
                    ssl_certificate /etc/tls/tls.crt; ssl_certificate_key /etc/tls/tls.key;
                }}
            }}""")
        self.renew()
        for name in ("tls.key", "tls.crt"):
            (self.secret / name).symlink_to(f"..data/{name}")

    def renew(self):
        version = Path(tempfile.mkdtemp(prefix="..2027_", dir=self.secret))
        version.chmod(0o755)
        make_pair(version / "tls.key", version / "tls.crt", "web", "p256")
        (version / "tls.key").chmod(0o644)
        (self.secret / "..data_tmp").symlink_to(version.name)
        (self.secret / "..data_tmp").rename(self.secret / "..data")

    def request(self):
        """Returns the certificate that nginx has served the page with."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        with context.wrap_socket(socket.create_connection(("127.0.0.1", self.port), 120)) as link:
            certificate = link.getpeercert(binary_form=True)
            link.sendall(b"GET / HTTP/1.0\r\n\r\n")
            assert link.makefile("rb").read().endswith(b"hello")
        return certificate

    def serves_its_key(self):
        with suppress(ConnectionError):
            return self.request() == ssl.PEM_cert_to_DER_cert((self.secret / "tls.crt").read_text())
        return False

    def await_service(self):
        wait_for(self.serves_its_key, "nginx", 300)


def processes_in(name):
    every = ask("domains")["processes"]
    return [one for one in every if one["container"] and one["container"]["name"] == name]


def assert_nginx_is_protected(name):
    levels = {one["uid"] % 100000: one["level"] for one in processes_in(name)}
    assert levels == {0: "basic", 65534: "full"}, processes_in(name)
    report = ask("verify", "web")
    assert report["copies"] == 0 and len(report["processes"]) >= 2 and report["secrets"]


def assert_parser_is_confined(name):
    (process,) = processes_in(name)
    (domain,) = process["domains"]
    assert (domain["kind"], domain["libraries_loaded"], domain["level"]) == ("confine", 1, "full")
