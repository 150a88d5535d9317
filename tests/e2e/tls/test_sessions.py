# SPDX-License-Identifier: Apache-2.0
"""With session-keys, nothing in a client's key log is in the server's memory."""

import os
import re
import ssl
import subprocess
from contextlib import ExitStack

import pytest

from tests.e2e.tls.site import FOR_CTYPES, PAGE, Site, verify
from tests.support import PYTHON, background, run

TLS13 = ("TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256")
TLS12 = ("AES128-GCM-SHA256", "AES256-GCM-SHA384", "CHACHA20-POLY1305")
GROUPS = ("X25519", "X448", "P-256", "P-384", "P-521")


def protected(site, backend, session_keys=True):
    return site.serving(site.under(backend, session_keys, children="inherit"))


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_the_key_log_is_in_the_server_only_without_session_keys(
    site, backend, session_keys, version
):
    site.add("site", "p256")
    log = site.directory / "keys.log"
    client = site.client("site", version)
    client.keylog_filename = log
    with protected(site, backend, session_keys), ExitStack() as still_open:
        first = still_open.enter_context(site.connect("site", client))
        assert still_open.enter_context(site.connect("site", client, first.session)).session_reused
        site.connect("site", client).close()
        report = verify(site.policy, "--key-log", log, *site.processes())
    assert report["secrets"] > 3
    assert (report["copies"] == 0) == session_keys, report


@pytest.mark.parametrize("suite", TLS13[:2])
def test_exported_keying_material_of_several_blocks_is_the_peers(site, backend, suite):
    site.add("site", "p256")
    key, certificate = site.hosts["site"][1::-1]
    export = ("-keymatexport", "label", "-keymatexportlen", 200, "-ciphersuites", suite)
    server = ("openssl", "s_server", "-accept", f"127.0.0.1:{site.port}", "-naccept", 1, *export)
    server += ("-key", key, "-cert", certificate)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with background(*site.under(backend, True), *server, **pipes) as process:
        assert "ACCEPT\n" in iter(process.stdout.readline, "")
        client = run("openssl", "s_client", "-connect", f"127.0.0.1:{site.port}", *export, input="")
        (material,) = re.findall(r"Keying material: \w{400}\n", client.stdout)
        assert material in process.stdout.read()


def test_every_suite_and_group_carries_large_replies(site, backend):
    site.add("site", "rsa")
    site.settings = f"ssl_ecdh_curve {':'.join(GROUPS)};"
    large = os.urandom(100_000).hex()
    (site.directory / "large").write_text(large)
    choices = [("--tls13-ciphers", suite) for suite in TLS13]
    choices += [("--tls-max", "1.2", "--ciphers", f"ECDHE-RSA-{suite}") for suite in TLS12]
    choices += [("--tls-max", top, "--curves", group) for group in GROUPS for top in ("1.2", "1.3")]
    with protected(site, backend):
        for choice in choices:
            result = site.curl("site", *choice, path="/large")
            assert result.stdout == large, (choice, result.stderr)


def test_what_would_need_a_secret_outside_is_not_negotiated(site, backend, session_keys):
    site.add("site", "rsa")
    site.settings = "ssl_ecdh_curve X25519:ffdhe2048;"
    choices = [
        ("-tls1_2", "-cipher", "AES128-GCM-SHA256"),
        ("-tls1_2", "-cipher", "ECDHE-RSA-AES256-SHA384"),
        ("-tls1_3", "-groups", "ffdhe2048"),
    ]
    with protected(site, backend, session_keys):
        for choice in choices:
            result = site.s_client("site", *choice)
            assert (
                "alert handshake failure" in result.stderr
                if session_keys
                else PAGE in result.stdout
            )
        # The client's first choices are passed over. For the group, that takes a second hello.
        assert PAGE in site.s_client("site", "-groups", "ffdhe2048:X25519").stdout
        suites = "AES128-GCM-SHA256:ECDHE-RSA-AES128-GCM-SHA256"
        assert PAGE in site.s_client("site", "-tls1_2", "-cipher", suites).stdout


def test_ticket_keys_from_a_file_and_kernel_tls_are_refused(site, backend):
    site.add("site", "p256")
    (site.directory / "ticket.bin").write_bytes(os.urandom(80))
    site.settings = "ssl_session_ticket_key ticket.bin; ssl_conf_command Options KTLS;"
    with protected(site, backend):
        client = site.client("site")
        with (
            site.connect("site", client) as first,
            site.connect("site", client, first.session) as second,
        ):
            assert second.session_reused
    for what in ("ticket keys of its own", "kernel TLS"):
        assert (
            f'was refused {what}, since session keys stay in domain "tls"' in site.log.read_text()
        )


def test_nginx_is_a_client_too(site, backend):
    """As a proxy, with a client key from the domain, to a server without Keywall."""
    behind = Site(site.directory / "behind")
    key, certificate = site.add("site", "p256")
    checks = f"ssl_verify_client on; ssl_client_certificate {certificate};"
    behind.add("behind", "rsa", settings=checks)
    proxy = f"proxy_pass https://127.0.0.1:{behind.port}/"
    settings = f"""
        proxy_ssl_certificate {certificate}; proxy_ssl_certificate_key {key};
        location /1.2 {{ proxy_ssl_protocols TLSv1.2; {proxy}; }}
        location /1.3 {{ proxy_ssl_protocols TLSv1.3; {proxy}; }}"""
    site.hosts["site"] = (certificate, key, settings)
    with behind.serving(), protected(site, backend):
        for path in ("/1.2", "/1.3") * 2:
            assert site.curl("site", path=path).stdout == PAGE


PYTHON_SERVER = """
import hmac, socket, ssl, sys, threading
server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
server.load_cert_chain(sys.argv[1], sys.argv[2])
server.keylog_filename = sys.argv[3]
client = ssl.create_default_context(cafile=sys.argv[1])
echoed = []

def serve(end):
    with server.wrap_socket(end, server_side=True) as connection:
        connection.sendall(connection.recv(100))

def converse():
    for _ in range(10):
        near, far = socket.socketpair()
        threading.Thread(target=serve, args=[far]).start()
        with client.wrap_socket(near, server_hostname="site") as connection:
            connection.sendall(b"hello")
            echoed.append(connection.recv(100))

threads = [threading.Thread(target=converse) for _ in range(4)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
print(echoed.count(b"hello"), hmac.digest(b"k" * 32, b"", "sha256").hex())
"""


def test_a_threaded_program_keeps_its_own_cryptography_and_logs_no_key(site, backend):
    key, certificate = site.add("site", "p256")
    plain_log, log = site.directory / "plain.log", site.directory / "keys.log"
    command = (PYTHON, "-I", "-c", PYTHON_SERVER, certificate, key)
    control = run(*command, plain_log, check=True)
    assert control.stdout.startswith("40 ") and "TRAFFIC_SECRET" in plain_log.read_text()

    unsafe = ["threads-share-view"] if backend == "mprotect" else []
    result = run(*site.under(backend, True, unsafe=unsafe), *command, log, check=True)
    assert result.stdout == control.stdout
    assert "was refused key logging" in result.stderr and "SECRET" not in log.read_text()


def test_kernel_tls_cannot_be_switched_on_later(site, backend, session_keys):
    site.add("site", "p256")
    script = """
from ctypes import CDLL, c_void_p
ssl = CDLL("libssl.so.3")
ssl.TLS_method.restype = ssl.SSL_CTX_new.restype = ssl.SSL_new.restype = c_void_p
connection = ssl.SSL_new(c_void_p(ssl.SSL_CTX_new(c_void_p(ssl.TLS_method()))))
print(ssl.SSL_set_options(c_void_p(connection), 8) & 8)
"""
    under = site.under(backend, session_keys, **FOR_CTYPES)
    result = run(*under, PYTHON, "-I", "-c", script, check=True)
    assert result.stdout == ("0\n" if session_keys else "8\n")
