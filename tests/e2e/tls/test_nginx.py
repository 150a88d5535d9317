# SPDX-License-Identifier: Apache-2.0
"""Debian's nginx serves as before, while its private keys are only in the domain."""

import json
import os
import shutil
import signal
import ssl
from pathlib import Path

import pytest

from tests.e2e.tls.site import PAGE, Site, children_of, make_pair, verify
from tests.support import keywall, wait_for

NONE = [0, 0, 0]
VERSIONS = {"1.2": ssl.TLSVersion.TLSv1_2, "1.3": ssl.TLSVersion.TLSv1_3}


def protected(site, backend, session_keys=False):
    return site.serving(site.under(backend, session_keys, children="inherit"))


def add_every_kind_of_key(site):
    site.add("pkcs1", "rsa", traditional=True)
    site.add("sec1", "p256", traditional=True)
    site.add("pkcs8", "rsa")
    site.add("ed25519", "ed25519")
    site.add_bundle("bundle", "p384")
    site.issue("certbot", "p256")


def test_without_keywall_every_key_is_in_every_process(site):
    add_every_kind_of_key(site)
    site.under("auto")
    with site.serving():
        report = verify(site.policy, *site.processes())
        text = keywall("verify", site.policy, site.master).stdout
    keys = {str(key) for _, key, _ in site.hosts.values()}
    for process in report["processes"]:
        assert {found["secret"] for found in process["found"]} == keys
    assert all(f" of {key}\n" in text for key in keys)


def test_an_unprotected_server_does_not_pass_with_a_key_that_has_left_the_disk(site):
    site.issue("site", "p256")
    site.under("auto")
    with site.serving():
        site.issue("site", "p256", number=2)
        result = keywall("verify", site.policy, site.master)
    assert result.returncode == 2 and "runs without Keywall" in result.stderr


def test_three_clients_are_served_with_every_kind_of_key(site, backend, session_keys):
    add_every_kind_of_key(site)
    with protected(site, backend, session_keys):
        for name in site.hosts:
            for version in VERSIONS:
                curl = site.curl(name, f"--tlsv{version}", "--tls-max", version, "-i", "--http2")
                assert curl.stdout.startswith("HTTP/2 200") and PAGE in curl.stdout, curl
                assert PAGE in site.s_client(name, f"-tls{version.replace('.', '_')}").stdout
                gnutls = site.gnutls(name, "--priority", f"NORMAL:-VERS-ALL:+VERS-TLS{version}")
                assert PAGE in gnutls.stdout and f"(TLS{version}" in gnutls.stdout, gnutls
        assert site.copies() == NONE
    # Since 1.23, nginx wants to rotate the ticket keys itself.
    lines = site.log.read_text().splitlines()
    assert [line for line in lines if not session_keys or "ticket" not in line.lower()] == []


@pytest.mark.parametrize("tickets", ["on", "off"])
def test_sessions_resume_in_another_worker(site, backend, session_keys, tickets):
    site.add("site", "p256")
    site.settings = f"ssl_session_tickets {tickets};"
    with protected(site, backend, session_keys):
        log = site.directory / "keys.log"
        clients = [site.client("site", version) for version in VERSIONS.values()]
        for client in clients:
            client.keylog_filename = log
        firsts = [site.connect("site", client) for client in clients]
        old = site.settled_workers()
        for worker in old:
            os.kill(worker, signal.SIGKILL)
        site.settled_workers(besides=old)
        for client, first in zip(clients, firsts, strict=True):
            with first, site.connect("site", client, first.session) as second:
                assert (first.session_reused, second.session_reused) == (False, True)
        assert site.copies(*(["--key-log", log] if session_keys else [])) == NONE


def test_s_client_and_gnutls_resume(site, backend, session_keys):
    site.add("site", "p256")
    saved = site.directory / "session"
    with protected(site, backend, session_keys):
        for version in VERSIONS:
            only = f"-tls{version.replace('.', '_')}"
            assert "\nNew, " in site.s_client("site", only, "-sess_out", saved).stdout
            assert "\nReused, " in site.s_client("site", only, "-sess_in", saved).stdout
            only = f"--priority=NORMAL:-VERS-ALL:+VERS-TLS{version}"
            gnutls = site.gnutls("site", only, "--resume", "--waitresumption")
            assert "This is a resumed session" in gnutls.stdout, gnutls
        assert site.copies() == NONE


def copies_with_a_connection_open(site, session_keys):
    log = site.directory / "keys.log"
    client = site.client("site")
    client.keylog_filename = log
    with site.connect("site", client):
        return site.copies(*(["--key-log", log] if session_keys else []))


def test_client_certificates_are_checked(site, backend, session_keys):
    key, certificate = site.directory / "client.key", site.directory / "client.crt"
    make_pair(key, certificate, "client", "p256")
    site.add(
        "site", "p256", settings=f"ssl_verify_client on; ssl_client_certificate {certificate};"
    )
    with protected(site, backend, session_keys):
        for version in VERSIONS:
            limit = ("--tls-max", version)
            assert site.curl("site", *limit, "--cert", certificate, "--key", key).stdout == PAGE
            assert "No required SSL certificate" in site.curl("site", *limit).stdout
            only = f"-tls{version.replace('.', '_')}"
            assert PAGE in site.s_client("site", only, "-cert", certificate, "-key", key).stdout
            only = f"--priority=NORMAL:-VERS-ALL:+VERS-TLS{version}"
            pair = ("--x509certfile", certificate, "--x509keyfile", key)
            assert PAGE in site.gnutls("site", only, *pair).stdout
        assert site.copies() == NONE


def test_every_rsa_padding_works(site, backend):
    site.add("site", "rsa")
    with protected(site, backend):
        assert PAGE in site.s_client("site", "-tls1_2", "-cipher", "AES128-GCM-SHA256").stdout
        for scheme in ("rsa_pkcs1_sha256", "rsa_pkcs1_sha512", "rsa_pss_rsae_sha384"):
            assert PAGE in site.s_client("site", "-tls1_2", "-sigalgs", scheme).stdout
        assert site.copies() == NONE


def test_a_key_is_found_through_relative_paths_and_symlinks(site, backend):
    site.issue("site", "p256")
    certificate, key, _ = site.hosts["site"]
    (site.directory / "current.pem").symlink_to(key)
    site.hosts["site"] = (certificate, "archive/../current.pem", "")
    with protected(site, backend):
        assert site.serves_every_host()
        assert site.copies() == NONE


def test_keys_stay_inside_through_renewal_and_binary_upgrade(site, backend, session_keys):
    site.issue("site", "p256")
    with protected(site, backend, session_keys):
        before = site.certificate("site").read_text()
        # verify looks for every key that the policy's patterns find, and so for this one too.
        (site.directory / "keys").mkdir()
        shutil.copy(site.hosts["site"][1], site.directory / "keys/retired.key")
        site.issue("site", "rsa", number=2)
        site.reload()
        assert site.certificate("site").read_text() != before
        assert copies_with_a_connection_open(site, session_keys) == NONE

        old = site.master
        try:
            os.kill(old, signal.SIGUSR2)
            wait_for(lambda: site.master not in (None, old), "the new master")
            site.settled_workers()
        finally:
            site.stop(old)
        assert copies_with_a_connection_open(site, session_keys) == NONE


def test_a_failed_reload_leaves_the_old_keys_at_work(site, backend):
    key, _ = site.add("site", "p256")
    with protected(site, backend):
        good = key.read_text()
        key.write_text(good[:100])
        os.utime(key, (0, 0))  # Later versions of nginx keep a key whose time is unchanged.
        os.kill(site.master, signal.SIGHUP)
        wait_for(lambda: f'{key} into domain "tls": it is damaged' in site.log.read_text())
        key.write_text(good)
        assert site.serves_every_host()
        assert site.copies() == NONE


def domain_sizes(site):
    """The resident size of the domain, in the master and in the one worker."""
    # nginx writes its title over its environment.
    (shell,) = children_of(site.launcher)
    entries = Path(f"/proc/{shell}/environ").read_text().split("\0")
    variables = dict(entry.split("=", 1) for entry in entries if entry.startswith("KEYWALL_RUN"))
    reply = json.loads(keywall("domains", "--json", env=variables, check=True).stdout)
    sizes = {process["pid"]: process["domains"][0]["size"] for process in reply["processes"]}
    return [sizes[pid] for pid in site.processes()]


@pytest.mark.parametrize(
    ("reloads", "connections"),
    [(8, 300), pytest.param(200, 10_000, marks=[pytest.mark.long, pytest.mark.timeout(1800)])],
)
def test_reloads_and_connections_do_not_grow_the_domain(public_tmp, backend, reloads, connections):
    site = Site(public_tmp, workers=1)
    site.add("rsa", "rsa")
    site.add("site", "p256")
    clients = [site.client("site", version) for version in VERSIONS.values()]

    def connect(count):
        for number in range(count):
            site.connect("site", clients[number % 2]).close()

    with protected(site, backend, session_keys=True):
        for _ in range(3):
            site.reload()
        before, _ = domain_sizes(site)
        for _ in range(reloads):
            site.reload()
        assert 0 < domain_sizes(site)[0] <= before + 8192
        connect(100)
        _, before = domain_sizes(site)
        connect(connections)
        assert 0 < domain_sizes(site)[1] <= before + 16384
