# SPDX-License-Identifier: Apache-2.0
"""A listed key loads in every form that OpenSSL loads, and does all that needs no export."""

import os
from subprocess import STDOUT

import pytest

from tests.e2e.tls.site import PAGE
from tests.support import run

PASSPHRASE = ("-passout", "pass:open sesame")


def openssl(*words, prefix=(), **options):
    result = run(*prefix, "openssl", *words, text=False, check=True, **options)
    assert b"keywall" not in result.stderr
    return result.stdout


def assert_signs(site, under, key, public, *options, **more):
    """The signature is made under Keywall, and checked without it."""
    message, signature = site.directory / "index.html", site.directory / "signature"
    common = ("pkeyutl", "-rawin", "-in", message, *options)
    openssl(*common, "-sign", "-inkey", key, "-out", signature, prefix=under, **more)
    openssl(*common, "-verify", "-pubin", "-inkey", public, "-sigfile", signature)


def public_half(key):
    path = key.parent.parent / f"{key.stem}.public"
    path.write_bytes(openssl("pkey", "-pubout", "-in", key))
    return path


@pytest.mark.parametrize(
    "algorithm", ["rsa", "rsa-pss", "p384", "explicit", "secp256k1", "ed25519", "ed448"]
)
def test_each_type_signs(site, backend, algorithm):
    key, _ = site.add("site", algorithm)
    assert_signs(site, site.under(backend), key, public_half(key))


def test_a_dsa_key_signs(site):
    key, _ = site.add("site", "p256")
    key.write_bytes(openssl("dsaparam", "-genkey", "-noout", 1024))
    assert_signs(site, site.under("auto"), key, public_half(key))


FORMS = {
    "der": lambda pem: openssl("pkcs8", "-topk8", "-nocrypt", "-outform", "DER", input=pem),
    "traditional der": lambda pem: openssl("pkey", "-outform", "DER", input=pem),
    "crlf": lambda pem: pem.replace(b"\n", b"\r\n"),
    "byte order mark": lambda pem: b"\xef\xbb\xbf" + pem,
    "no last newline": lambda pem: pem.rstrip(),
    "text around": lambda pem: b"Bag Attributes\n  see -----BEGIN below\n" + pem + b"the end\n",
    "parameters first": lambda pem: openssl("ecparam", "-name", "prime256v1") + pem,
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_loads(site, form):
    key, _ = site.add("site", "p256")
    public = public_half(key)
    key.write_bytes(FORMS[form](key.read_bytes()))
    assert_signs(site, (), key, public)
    assert_signs(site, site.under("auto"), key, public)


@pytest.mark.parametrize(
    "encrypt",
    [
        ("pkey", "-aes256"),
        ("pkey", "-traditional", "-aes128"),
        ("pkcs8", "-topk8", "-outform", "DER"),
        ("pkcs8", "-topk8", "-v1", "PBE-SHA1-3DES"),
    ],
    ids=" ".join,
)
def test_an_encrypted_key_opens_with_any_line_of_its_passphrase_file(site, backend, encrypt):
    key, _ = site.add("site", "p256")
    public, passphrases = public_half(key), site.directory / "passphrases"
    key.write_bytes(openssl(*encrypt, *PASSPHRASE, input=key.read_bytes()))
    passphrases.write_bytes(b"\xef\xbb\xbfanother key's\r\nopen sesame\r\n")
    site.domain = {"passphrase-file": str(passphrases)}
    assert_signs(site, site.under(backend), key, public)


def test_the_passphrase_can_be_a_credential(site):
    key, _ = site.add("site", "p256")
    public = public_half(key)
    key.write_bytes(openssl("pkey", "-aes256", *PASSPHRASE, input=key.read_bytes()))
    (site.directory / "word").write_text("open sesame")
    site.domain = {"passphrase-file": "word"}
    variables = {**os.environ, "CREDENTIALS_DIRECTORY": str(site.directory)}
    assert_signs(site, (*site.under("auto"), "env", "-i"), key, public, env=variables)


def test_nginx_serves_an_encrypted_key_and_sees_neither_it_nor_its_passphrase(site, backend):
    passphrases = site.directory / "passphrases"
    key, _ = site.add("site", "rsa-pss", settings=f"ssl_password_file {passphrases};")
    key.write_bytes(openssl("pkey", "-aes256", *PASSPHRASE, input=key.read_bytes()))
    passphrases.write_text("open sesame\n")
    site.domain = {"passphrase-file": str(passphrases)}
    under = site.under(backend, children="inherit")
    assert "sesame" not in run(*under, "cat", passphrases, check=True).stdout
    with site.serving():
        assert all(site.copies())
    with site.serving(under):
        site.reload()
        assert site.curl("site").stdout == PAGE
        assert not any(site.copies())


@pytest.mark.parametrize(
    "settings",
    [
        ("rsa_padding_mode:pss", "rsa_pss_saltlen:max", "rsa_mgf1_md:sha1"),
        ("rsa_padding_mode:pss", "rsa_pss_saltlen:20"),
        ("rsa_padding_mode:x931",),
    ],
    ids=" ".join,
)
def test_rsa_signs_with_any_padding(site, settings):
    key, _ = site.add("site", "rsa")
    options = [word for setting in settings for word in ("-pkeyopt", setting)]
    assert_signs(site, site.under("auto"), key, public_half(key), "-digest", "sha512", *options)


def test_rsa_decrypts_with_oaep(site, backend):
    key, _ = site.add("site", "rsa")
    command = ["pkeyutl", "-inkey", key]
    for setting in ("rsa_padding_mode:oaep", "rsa_oaep_md:sha256", "rsa_oaep_label:0102"):
        command += ["-pkeyopt", setting]
    under = site.under(backend)
    for encrypter, decrypter in (((), under), (under, ())):
        sealed = openssl(*command, "-encrypt", input=b"hello", prefix=encrypter)
        assert openssl(*command, "-decrypt", input=sealed, prefix=decrypter) == b"hello"


@pytest.mark.parametrize(
    "kind", [("X25519",), ("X448",), ("EC", "-pkeyopt", "group:P-256")], ids=" ".join
)
def test_a_key_agrees_on_the_native_secret(site, kind):
    (key, _), (peer, _) = site.add("site", "p256"), site.add("peer", "p256")
    for path in (key, peer):
        path.write_bytes(openssl("genpkey", "-algorithm", *kind))
    command = ("pkeyutl", "-derive", "-inkey", key, "-peerkey", public_half(peer))
    assert openssl(*command, prefix=site.under("auto")) == openssl(*command) != b""


@pytest.mark.parametrize("algorithm", ["rsa", "rsa-pss", "p256", "ed25519"])
def test_a_key_checks_itself_and_signs_a_request(site, algorithm):
    key, _ = site.add("site", algorithm)
    under = site.under("auto")
    assert openssl("pkey", "-check", "-noout", "-in", key, prefix=under) == b"Key is valid\n"
    request = openssl("req", "-new", "-subj", "/CN=a", "-key", key, prefix=under)
    assert (
        b"verify OK"
        in run("openssl", "req", "-verify", input=request, text=False, stderr=STDOUT).stdout
    )
