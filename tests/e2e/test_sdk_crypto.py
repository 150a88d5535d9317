# SPDX-License-Identifier: Apache-2.0
"""Debian's crypto libraries beside an SDK library. The checks are in sdk/crypto.c."""

import json
import re
import signal

import pytest

from tests.e2e.keep import PROGRAMS, library
from tests.e2e.protected import under
from tests.support import keywall, run

MESSAGE = "a message"


def libraries(name):
    """The test's library, and the crypto libraries that it was linked with."""
    needed = re.findall(r"NEEDED +(\S+)", run("objdump", "-p", library(name), check=True).stdout)
    return [library(name), *(soname for soname in needed if soname != "libc.so.6")]


@pytest.fixture
def check(backend, tmp_path):
    def start(name, argument="", **rule):
        domains = {"a": {"sdk": libraries(name), **rule}}
        return under(tmp_path, backend, domains, PROGRAMS["library"], "check", argument)

    return start


def assert_passed(result):
    assert (result.returncode, result.stdout, result.stderr) == (0, "0\n", "")


@pytest.mark.both_places
@pytest.mark.parametrize("name", ["sodium", "nettle", "mbed"])
def test_the_library_works(check, name):
    assert_passed(check(name, **{"max-size": "2MiB"}))


def test_sodium_free_notices_an_underflow(check):
    result = check("sodium", "underflow")
    assert result.returncode == -signal.SIGABRT
    assert 'code in domain "a" raised signal' in result.stderr


@pytest.mark.parametrize(
    "options",
    [
        pytest.param(None, marks=pytest.mark.both_places),
        pytest.param("-algorithm ed25519", marks=pytest.mark.both_places),
        "-algorithm rsa -aes256 -pass pass:password",
    ],
)
def test_libcrypto_signs(check, tmp_path, options):
    def openssl(words, text=None):
        return run("openssl", *words.split(), input=text, cwd=tmp_path)

    if options:
        assert openssl(f"genpkey {options} -out key").returncode == 0
    assert_passed(check("openssl", tmp_path / "key"))
    openssl("x509 -inform der -in key.der -out certificate")
    assert openssl("verify -check_ss_sig -CAfile certificate certificate").returncode == 0
    if options:
        public_key = openssl("pkey -in key -passin pass:password -pubout").stdout
        assert openssl("x509 -in certificate -noout -pubkey").stdout == public_key
    verify = "pkeyutl -verify -certin -inkey certificate -rawin -in message -sigfile key.sig"
    for text, status in ((MESSAGE, 0), (MESSAGE.upper(), 1)):
        (tmp_path / "message").write_text(text)
        assert openssl(verify).returncode == status


def test_libcrypto_describes_an_error(check, tmp_path):
    (tmp_path / "key").write_text("no key\n")
    assert_passed(check("openssl", tmp_path / "key"))
    assert re.match(r"error:\w{8}:(DECODER|PEM) routines:", (tmp_path / "key.error").read_text())


@pytest.mark.both_places
def test_a_call_of_an_absent_import_names_it(check):
    result = check("openssl", "by-stdio")
    assert (result.returncode, result.stdout) == (-signal.SIGABRT, "")
    assert re.search(r'libcrypto\.so\.3 called fopen(64)?, which domain "a" does', result.stderr)


def test_check_warns_of_absent_imports(write_policy):
    listed = "".join(f"      - {name}\n" for name in libraries("openssl"))
    policy = write_policy(f"version: 1\ndomains:\n  a:\n    sdk:\n{listed}")
    report = json.loads(keywall("check", "--json", policy, check=True).stdout)
    (note,) = report["notes"]
    text, _, names = note["message"].rpartition(": ")
    assert note["line"] == 6 and re.match(r"warning: sdk: .* if \S+libcrypto.so.3 calls", text)
    assert {"dlopen", "fread", "getaddrinfo"} <= set(names.split(", "))
    assert not {"malloc", "qsort"} & set(names.split(", "))
