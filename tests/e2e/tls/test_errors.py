# SPDX-License-Identifier: Apache-2.0
"""Whatever goes wrong is said clearly, and the server never goes on with an unprotected key."""

import os
import shutil
from pathlib import Path

import pytest

from tests.e2e.tls.site import make_pair, secret_line
from tests.support import BUILD, KEYWALL, PYTHON, keywall, run


def refusal(site, **options):
    result = run(*site.under("auto"), *site.configure(), "-t", **options)
    assert result.returncode != 0, result
    return result.stderr


def test_a_good_key_passes(site):
    site.add("site", "p256")
    assert "keywall" not in run(*site.under("auto"), *site.configure(), "-t", check=True).stderr


def test_a_missing_key(site):
    key, _ = site.add("site", "p256")
    key.unlink()
    assert f'key file {key} into domain "tls": No such file' in refusal(site)


def test_an_unreadable_key(site):
    key, _ = site.add("site", "p256")
    key.chmod(0)
    without_override = ("setpriv", "--bounding-set=-dac_override,-dac_read_search")
    prefix = without_override if os.geteuid() == 0 else ()
    result = run(*prefix, *site.under("auto"), *site.configure(), "-t")
    assert result.returncode and f'{key} into domain "tls": Permission denied' in result.stderr


@pytest.mark.parametrize("form", [(), ("-traditional",)])
@pytest.mark.parametrize(
    ("passphrase", "reason"),
    [
        (None, "it is encrypted; give the domain a passphrase-file"),
        ("missing", "it is encrypted, and the domain can't read its passphrase-file"),
        ("index.html", "it is encrypted, and no line of the passphrase-file opens it"),
    ],
)
def test_an_encrypted_key_that_cannot_be_opened(site, form, passphrase, reason):
    key, _ = site.add("site", "p256")
    encrypt = ("openssl", "pkey", *form, "-aes128", "-passout", "pass:word", "-out", key)
    run(*encrypt, input=key.read_text(), check=True)
    site.domain = {"passphrase-file": f"{site.directory}/{passphrase}"} if passphrase else {}
    assert f'{key} into domain "tls": {reason}' in refusal(site)


def test_a_key_of_another_type(site):
    key, _ = site.add("site", "p256")
    run("openssl", "genpkey", "-algorithm", "SM2", "-out", key, check=True)
    assert "its type is none of RSA, " in refusal(site)


def test_a_bundle_in_pkcs12(site):
    key, certificate = site.add("site", "p256")
    export = ("openssl", "pkcs12", "-export", "-passout", "pass:", "-in", certificate)
    key.write_bytes(run(*export, "-inkey", key, text=False, check=True).stdout)
    assert "it is a PKCS#12 bundle" in refusal(site)


@pytest.mark.parametrize("algorithm", ["rsa", "p256", "ed25519"])
def test_a_key_that_is_not_the_certificates(site, algorithm):
    key, _ = site.add("site", algorithm)
    make_pair(key, site.directory / "other.crt", "other", algorithm)
    assert "key values mismatch" in refusal(site)


def test_a_key_that_the_policy_does_not_list(site):
    key, certificate = site.add("site", "p256")
    stray = key.rename(site.directory / "stray.pem")
    site.hosts["site"] = (certificate, stray, "")
    run(*site.configure(), "-t", check=True)
    assert f"add its file to tls-keys (last opened: {stray})" in refusal(site)


def test_a_provider_that_openssl_will_not_use(site):
    site.add("site", "p256")
    settings = site.directory / "openssl.cnf"
    settings.write_text(
        "openssl_conf = a\n[a]\nalg_section = b\n[b]\ndefault_properties = provider=default\n"
    )
    variables = {**os.environ, "OPENSSL_CONF": str(settings)}
    run(*site.configure(), "-t", env=variables, check=True)
    assert "can't activate the TLS provider" in refusal(site, env=variables)


def test_a_provider_that_is_missing(site, tmp_path):
    site.add("site", "p256")
    shutil.copytree(BUILD / "lib/keywall", tmp_path / "lib/keywall")
    (tmp_path / "lib/keywall/keywall-tls-provider.so").unlink()
    (tmp_path / "bin").mkdir()
    command = shutil.copy(KEYWALL, tmp_path / "bin")
    result = run(command, *site.under("auto")[1:], *site.configure(), "-t")
    assert result.returncode == 125
    assert 'can\'t load the TLS provider for domain "tls"' in result.stderr


@pytest.mark.parametrize("algorithm", ["rsa", "ed25519"])
def test_a_key_of_each_type_loads_through_a_store(site, backend, algorithm):
    key, _ = site.add("site", algorithm)
    public = ("openssl", "pkey", "-in", key, "-pubout")
    assert run(*site.under(backend), *public, check=True).stdout == run(*public, check=True).stdout


def test_the_program_reads_a_stub_and_can_export_nothing(site, backend):
    site.add_bundle("site", "p256")
    bundle = site.certificate("site")
    secret = secret_line(bundle)
    under = site.under(backend)
    text = run(*under, PYTHON, "-c", f"print(open('{bundle}').read())", check=True).stdout
    assert "BEGIN CERTIFICATE" in text and secret not in text and "priv:" not in text

    public = ("openssl", "pkey", "-in", bundle, "-pubout")
    assert run(*under, *public, check=True).stdout == run(*public, check=True).stdout
    assert secret in run("openssl", "pkey", "-in", bundle, check=True).stdout
    export = run(*under, "openssl", "pkey", "-in", bundle)
    assert export.returncode and not export.stdout
    assert "was refused the private half of a key" in export.stderr


def test_gnutls_is_said_not_to_be_covered(site):
    key, _ = site.add("site", "p256")
    command = ("certtool", "--pubkey-info", "--load-privkey", key)
    run(*command, check=True)
    result = run(*site.under("auto"), *command)
    assert result.returncode and "tls-keys doesn't cover libgnutls.so" in result.stderr


def test_a_reader_with_no_libssl_is_told_what_it_got(site):
    key, _ = site.add("site", "p256")
    said = run(*site.under("auto"), "cat", key, check=True).stderr
    assert f"got a stub for the key {key}" in said and "a TLS library that is built in" in said


@pytest.mark.parametrize(
    ("domains", "message"),
    [
        ("a: {tls-keys: [site.key]}", "is not an absolute path"),
        ("a: {tls-keys: [/keys/]}", "names a directory"),
        ('a: {tls-keys: ["/keys/[ab].key"]}', "has a wildcard other than"),
        ("a: {tls-keys: [/keys/../a.key]}", "write the path without them"),
        ("a: {tls-keys: [/a], outside: read-only}", "the program could read the keys"),
        ("a: {tls-keys: [/a]}, b: {tls-keys: [/b]}", 'domain "a" has tls-keys already'),
        ("a: {protect: [libz.so.1], session-keys: true}", "only a domain with tls-keys"),
        ("a: {protect: [libz.so.1], passphrase-file: /a}", "only a domain with tls-keys"),
        ("a: {tls-keys: [/a], passphrase-file: a/b}", "is neither an absolute path nor"),
        ("a: {tls-keys: [/a], passphrase-file: /a/*}", "must name one file"),
        ("a: {tls-keys: [/a], session-keys: yes}", '"yes" is not a value'),
    ],
)
def test_a_bad_policy(write_policy, domains, message):
    path = write_policy(f"version: 1\ndomains: {{{domains}}}\n")
    result = keywall("check", path)
    assert result.returncode == 1 and result.stderr.startswith(f"{path}:2:")
    assert message in result.stderr


def test_verify_never_passes_for_want_of_something_to_search(site):
    site.under("auto")
    assert "found no private key" in keywall("verify", site.policy, os.getpid()).stderr
    site.add("site", "p256")
    log = site.directory / "keys.log"
    log.write_text("CLIENT_RANDOM 00 secret\n")
    for arguments, message in [
        ((), "found no process"),
        (("0x1",), "is not a process id"),
        ((1 << 30,), "No such process"),
        (("--key-log", log, os.getpid()), f"{log}:1: not a line of a key log"),
    ]:
        result = keywall("verify", site.policy, *arguments)
        assert result.returncode == 2 and message in result.stderr


def test_a_call_to_what_the_domain_lacks_ends_the_server_with_a_line(site, backend, tmp_path):
    """In glibc, call_once is pthread_once, so only the domain's copy of libcrypto misses it."""
    site.add("site", "p256")
    image = Path("/usr/lib/x86_64-linux-gnu/libcrypto.so.3").read_bytes()
    image = image.replace(b"\0pthread_once\0", b"\0call_once\0\0\0\0", 1)
    (tmp_path / "libcrypto.so.3").write_bytes(image)
    environment = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path)}
    run(*site.configure(), "-t", env=environment, check=True)
    result = run(*site.under(backend), *site.configure(), "-t", env=environment)
    assert result.returncode < 0
    assert 'called call_once, which domain "tls" doesn\'t offer' in result.stderr
