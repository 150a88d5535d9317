# SPDX-License-Identifier: Apache-2.0
"""What `keywall check` says of a policy's keys, and of the programs that are to use them."""

import json
import os

import pytest

from tests.e2e.tls.site import NGINX
from tests.support import keywall, run


@pytest.fixture
def warnings(write_policy):
    def warnings(key, program=NGINX, **domain):
        domains = {"tls": {"tls-keys": [str(key)], **domain}}
        policy = {"version": 1, "match": {"programs": [program]}, "domains": domains}
        result = keywall("check", "--json", write_policy(json.dumps(policy)), check=True)
        return "\n".join(note["message"] for note in json.loads(result.stdout)["notes"])

    return warnings


def test_a_good_key_gets_no_remark(site, warnings):
    key, _ = site.add("site", "p256")
    assert warnings(key) == warnings(key.with_name("*")) == ""


def test_a_missing_key(site, warnings):
    assert "No such file" in warnings(site.directory / "missing.key")
    assert "matches no file" in warnings(site.directory / "*.key")


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ("openssl pkey -in $0 -aes128 -passout pass:word", "it is encrypted"),
        ("openssl pkey -in $0 -outform DER", "is in DER"),
        ("openssl pkey -in $0 -pubout", "holds no private key"),
        ("head -c 100 $0", "it is damaged"),
        ("echo hello", "holds no key"),
        ("openssl genpkey -algorithm SM2", "doesn't cover its type, SM2"),
        ("ssh-keygen -q -N '' -t ed25519 -f $0.ssh; cat $0.ssh", "it is an OpenSSH key"),
    ],
)
def test_an_unusable_key(site, warnings, change, warning):
    key, _ = site.add("site", "p256")
    key.write_bytes(run("sh", "-c", change, key, text=False, check=True).stdout)
    assert warning in warnings(key)


def test_a_passphrase_is_tried(site, warnings):
    key, _ = site.add("site", "p256")
    encrypt = ("openssl", "pkey", "-aes128", "-passout", "pass:word", "-in", key)
    key.write_text(run(*encrypt, check=True).stdout)
    file = site.directory / "passphrase"
    for text, warning in (("other", True), ("other\nword\n", False)):
        file.write_text(text)
        assert bool(warnings(key, **{"passphrase-file": str(file)})) == warning


def test_a_key_that_a_group_shares(site, warnings):
    key, _ = site.add("site", "p256")
    os.chown(key, -1, os.getgid() or 1)
    key.chmod(0o640)
    assert f"shares the key {key}" in warnings(key)
    key.chmod(0o644)
    assert "lets everyone read it" in warnings(key)


@pytest.mark.parametrize(
    ("program", "warning"),
    [("/usr/bin/gnutls-serv", "uses GnuTLS"), ("/usr/sbin/sshd", "host keys without libssl")],
)
def test_a_program_that_tls_keys_cannot_serve(site, warnings, program, warning):
    assert warning in warnings(site.add("site", "p256")[0], program)


def test_sshd_is_told_why_it_gets_no_host_key(site):
    key, _ = site.add("site", "p256")
    key.unlink()
    run("ssh-keygen", "-q", "-N", "", "-t", "ed25519", "-f", key, check=True)
    said = run(*site.under("auto"), "/usr/sbin/sshd", "-t", "-f", "/dev/null", "-h", key).stderr
    assert "it is an OpenSSH key, which tls-keys doesn't cover" in said
