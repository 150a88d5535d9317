# SPDX-License-Identifier: Apache-2.0
"""Keys, certificates, and Debian's nginx on loopback, with and without Keywall."""

import json
import os
import signal
import socket
import ssl
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support import KEYWALL, keywall, run, wait_for

NGINX = "/usr/sbin/nginx"
PAGE = "0123456789abcde\n" * 64
FOR_CTYPES = {"jit": "inspect"}  # Since Python 3.14, importing it makes code.
ALGORITHMS = {
    "rsa": ("RSA", "-pkeyopt", "rsa_keygen_bits:2048"),
    "p256": ("EC", "-pkeyopt", "ec_paramgen_curve:P-256"),
    "p384": ("EC", "-pkeyopt", "ec_paramgen_curve:P-384"),
    "ed25519": ("ED25519",),
    "ed448": ("ED448",),
    "rsa-pss": ("RSA-PSS",),
    "explicit": ("EC", "-pkeyopt", "ec_paramgen_curve:P-256", "-pkeyopt", "ec_param_enc:explicit"),
    "secp256k1": ("EC", "-pkeyopt", "ec_paramgen_curve:secp256k1"),
    **{f"ml-dsa-{level}": (f"ML-DSA-{level}",) for level in (44, 65, 87)},
}


def make_pair(key, certificate, name, algorithm, traditional=False):
    """A key, in PKCS#8 or else PKCS#1 or SEC1, and a self-signed certificate for `name`."""
    text = run("openssl", "genpkey", "-algorithm", *ALGORITHMS[algorithm], check=True).stdout
    if traditional:
        text = run("openssl", "pkey", "-traditional", input=text, check=True).stdout
    key.parent.mkdir(parents=True, exist_ok=True)
    key.write_text(text)
    key.chmod(0o600)
    subject = ("-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name}")
    run("openssl", "req", "-x509", "-key", key, *subject, "-out", certificate, check=True)


def secret_line(key):
    """A line of the key's PEM that holds part of its private half, and that no stub has."""
    return key.read_text().partition("PRIVATE KEY-----\n")[2].splitlines()[1]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def children_of(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def verify(policy, *arguments):
    """What `keywall verify` finds, with its exit status checked against that."""
    result = keywall("verify", "--json", policy, *arguments)
    assert result.stdout, result.stderr
    report = json.loads(result.stdout)
    assert result.returncode == (1 if report["copies"] else 0)
    return report


class Site:
    """A folder with nginx.conf, a policy, and keys under keys/ and, as certbot has them, live/."""

    def __init__(self, directory, workers=2):
        self.directory = directory
        self.port = free_port()
        self.workers = workers
        self.hosts = {}
        self.settings = ""
        self.main_settings = ""  # Those outside the http block.
        self.domain = {}  # More keys for the policy's domain.
        self.policy = directory / "site.yaml"
        self.log = directory / "error.log"
        self.launcher = None
        directory.mkdir(exist_ok=True)
        (directory / "index.html").write_text(PAGE)

    def add(self, name, algorithm, traditional=False, settings=""):
        key, certificate = self.directory / f"keys/{name}.key", self.directory / f"{name}.crt"
        make_pair(key, certificate, name, algorithm, traditional)
        self.hosts[name] = (certificate, key, settings)
        return key, certificate

    def add_bundle(self, name, algorithm):
        """One file: the key spelt out as text, then as PEM, then the certificate."""
        key, certificate = self.add(name, algorithm)
        spelt = run("openssl", "pkey", "-in", key, "-text", check=True).stdout
        key.write_text(spelt + certificate.read_text())
        self.hosts[name] = (key, key, "")

    def issue(self, name, algorithm, number=1):
        """Issues or renews as certbot does: new files in archive/, and symlinks in live/."""
        archive, live = self.directory / "archive" / name, self.directory / "live" / name
        make_pair(archive / f"privkey{number}.pem", archive / f"cert{number}.pem", name, algorithm)
        live.mkdir(parents=True, exist_ok=True)
        for part in ("privkey", "cert"):
            (live / f"{part}.pem").unlink(missing_ok=True)
            (live / f"{part}.pem").symlink_to(f"../../archive/{name}/{part}{number}.pem")
        self.hosts[name] = (live / "cert.pem", live / "privkey.pem", "")

    def certificate(self, name):
        return self.hosts[name][0]

    def policy_text(self, session_keys=False, **keys):
        patterns = [f"{self.directory}/keys/*.key", f"{self.directory}/live/*/privkey.pem"]
        domain = {"tls-keys": patterns, "session-keys": session_keys, **self.domain}
        return json.dumps({"version": 1, "domains": {"tls": domain}, **keys})

    def under(self, backend, session_keys=False, **keys):
        """Writes the policy, and returns the words that run a command under it."""
        self.policy.write_text(self.policy_text(session_keys, backend=backend, **keys))
        return (KEYWALL, "run", "--policy", self.policy, "--")

    def configure(self):
        """Writes nginx.conf, and returns the command that uses it."""
        http2 = "http2" if " nginx/1.22." in run(NGINX, "-v").stderr else "; http2 on"
        servers = "".join(
            f"""server {{
                listen 127.0.0.1:{self.port} ssl {http2}; server_name {name};
                ssl_certificate {certificate}; ssl_certificate_key {key}; {settings}
            }}"""
            for name, (certificate, key, settings) in self.hosts.items()
        )
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (self.directory / "nginx.conf").write_text(f"""
            {self.main_settings}
            pid nginx.pid; error_log error.log; worker_processes {self.workers}; events {{}}
            http {{
                {"".join(f"{kind}_temp_path temporary;" for kind in kinds)}
                access_log off; root {self.directory}; keepalive_requests 1000000;
                ssl_protocols TLSv1.2 TLSv1.3; ssl_session_cache shared:sessions:1m;
                {self.settings} {servers}
            }}""")
        return (NGINX, "-p", self.directory, "-c", "nginx.conf", "-e", "stderr")

    @property
    def master(self):
        with suppress(OSError, ValueError):
            return int((self.directory / "nginx.pid").read_text())
        return None

    def settled_workers(self, besides=()):
        """Waits until the master has its full number of workers, none of them in `besides`."""

        def settled():
            workers = children_of(self.master) if self.master else []
            whole = len(workers) == self.workers and not set(workers) & set(besides)
            return workers if whole else None

        return wait_for(settled, "nginx's workers")

    def processes(self):
        workers = self.settled_workers()
        return [self.master, *workers]

    def reload(self):
        old = self.settled_workers()
        os.kill(self.master, signal.SIGHUP)
        self.settled_workers(besides=old)

    @contextmanager
    def serving(self, prefix=()):
        """nginx as a daemon. A shell stays behind, so that `keywall run` and its grant do too."""
        script = '"$@" >&2; echo $?; read -r line'
        command = [*prefix, "/bin/sh", "-c", script, "sh", *self.configure()]
        with self.started(command, wait=lambda shell: shell.stdout.readline() == "0\n"):
            yield self

    @contextmanager
    def started(self, command, wait=lambda process: process.wait() == 0):
        words = [str(word) for word in command]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with self.log.open("w") as log, subprocess.Popen(words, stderr=log, **pipes) as process:
            self.launcher = process.pid
            try:
                assert wait(process), self.log.read_text()
                self.settled_workers()
                yield self
            finally:
                self.stop(self.master)

    def stop(self, master):
        if master and is_running(master):
            os.kill(master, signal.SIGTERM)
            wait_for(lambda: not is_running(master), "nginx to stop")

    def client(self, name, version=None):
        context = ssl.create_default_context(cafile=self.certificate(name))
        if version:
            context.minimum_version = context.maximum_version = version
        return context

    def connect(self, name, context=None, session=None):
        """A connection that has had the page, and is still open."""
        plain = socket.create_connection(("127.0.0.1", self.port), timeout=120)
        context = context or self.client(name)
        return self.fetch(name, context.wrap_socket(plain, server_hostname=name, session=session))

    def fetch(self, name, connection):
        connection.sendall(f"GET / HTTP/1.1\r\nHost: {name}\r\n\r\n".encode())
        reply = b""
        while not reply.endswith(PAGE.encode()):
            part = connection.recv(65536)
            assert part, reply
            reply += part
        return connection

    def serves_every_host(self):
        for name in self.hosts:
            self.connect(name).close()
        return True

    def copies(self, *arguments):
        """For the master and then each worker, the copies that `keywall verify` finds."""
        report = verify(self.policy, *arguments, *self.processes())
        return [process["copies"] for process in report["processes"]]

    def curl(self, name, *options, path="/"):
        address = ("--noproxy", "*", "--resolve", f"{name}:{self.port}:127.0.0.1")
        url = f"https://{name}:{self.port}{path}"
        return run("curl", "-sS", *address, "--cacert", self.certificate(name), *options, url)

    def s_client(self, name, *options, before=""):
        address = ("-connect", f"127.0.0.1:{self.port}", "-servername", name)
        trust = ("-CAfile", self.certificate(name), "-verify_return_error")
        request = f"{before}GET / HTTP/1.0\r\nHost: {name}\r\n\r\n"
        return run("openssl", "s_client", "-ign_eof", *address, *trust, *options, input=request)

    def gnutls(self, name, *options):
        names = ("--sni-hostname", name, "--verify-hostname", name)
        trust = ("--x509cafile", self.certificate(name))
        request = f"GET / HTTP/1.0\r\nHost: {name}\r\n\r\n"
        address = ("-p", self.port, "127.0.0.1")
        return run("gnutls-cli", *names, *trust, *options, *address, input=request)
