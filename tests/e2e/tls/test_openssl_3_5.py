# SPDX-License-Identifier: Apache-2.0
"""Hybrid groups, ML-DSA keys and QUIC."""

import pytest

from tests.e2e.tls.site import FOR_CTYPES, PAGE, Site, verify
from tests.support import PYTHON, run

HYBRIDS = ("X25519MLKEM768", "SecP256r1MLKEM768", "SecP384r1MLKEM1024")


def protected(site, backend, session_keys=True):
    return site.serving(site.under(backend, session_keys, children="inherit"))


def test_the_default_group_is_negotiated_and_leaves_no_copy(site, backend, session_keys):
    site.add("site", "p256")
    log = site.directory / "keys.log"
    client = site.client("site")
    client.keylog_filename = log
    with protected(site, backend, session_keys), site.connect("site", client):
        output = site.s_client("site").stdout
        report = verify(site.policy, "--key-log", log, *site.processes())
    assert "Negotiated TLS1.3 group: X25519MLKEM768" in output and PAGE in output
    assert (report["copies"] == 0) == session_keys, report


@pytest.mark.parametrize("group", HYBRIDS)
def test_a_hybrid_group_serves_both_sides(site, backend, group):
    behind = Site(site.directory / "behind")
    behind.add("behind", "rsa")
    behind.settings = f"ssl_ecdh_curve {group};"
    site.settings = f"{behind.settings} proxy_ssl_conf_command Groups {group};"
    proxy = f"proxy_ssl_protocols TLSv1.3; proxy_pass https://127.0.0.1:{behind.port}/;"
    site.add("site", "p256", settings=f"location / {{ {proxy} }}")
    with behind.serving(), protected(site, backend):
        assert PAGE in site.s_client("site", "-groups", group).stdout


@pytest.mark.parametrize("level", [44, 65, 87])
def test_an_ml_dsa_key_signs_from_the_domain(site, backend, session_keys, level):
    site.add("site", f"ml-dsa-{level}")
    with protected(site, backend, session_keys):
        assert f"signature type: mldsa{level}" in site.s_client("site").stdout
        assert not any(site.copies())
    with site.serving():
        assert all(site.copies())


@pytest.mark.parametrize("method", ["client", "client_thread", "server"])
def test_quic_is_refused_with_session_keys(site, backend, session_keys, method):
    site.add("site", "p256")
    script = f"""
from ctypes import CDLL, c_void_p
ssl = CDLL("libssl.so.3")
ssl.OSSL_QUIC_{method}_method.restype = ssl.SSL_CTX_new.restype = c_void_p
print(bool(ssl.SSL_CTX_new(c_void_p(ssl.OSSL_QUIC_{method}_method()))))
"""
    under = site.under(backend, session_keys, **FOR_CTYPES)
    result = run(*under, PYTHON, "-I", "-c", script, check=True)
    assert result.stdout == f"{not session_keys}\n"
    assert ("was refused QUIC, since session keys stay" in result.stderr) == session_keys


def test_nginx_serves_http_3_unless_session_keys_refuse_it(site, backend, session_keys):
    site.add("site", "p256", settings=f"listen 127.0.0.1:{site.port} quic reuseport;")
    refusal = "was refused QUIC, since session keys stay"
    start = run(*site.under(backend, session_keys), *site.configure(), "-t")
    if start.returncode:  # nginx 1.26 sets QUIC up at its start, and 1.30 for each connection.
        assert session_keys and refusal in start.stderr
        return
    with protected(site, backend, session_keys):
        page = site.curl("site", "--http3-only", "--max-time", 10).stdout
        assert site.copies() == [0, 0, 0]
    assert (page, refusal in site.log.read_text()) == (
        ("", True) if session_keys else (PAGE, False)
    )
