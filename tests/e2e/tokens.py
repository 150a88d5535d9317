# SPDX-License-Identifier: Apache-2.0
"""Checks the tokens of examples/tokens with OpenSSL, which shares no code with their signer."""

import base64
import json
import time

from tests.support import run

# What comes before an Ed25519 seed in PKCS #8.
SEED_PREFIX = bytes.fromhex("302e020100300506032b657004220420")


def public_key_of(seed_file):
    """As a file of DER, which ends with the key's 32 bytes."""
    private, public = seed_file.with_suffix(".private"), seed_file.with_suffix(".public")
    private.write_bytes(SEED_PREFIX + seed_file.read_bytes())
    words = ("-inform", "der", "-in", private, "-pubout", "-outform", "der", "-out", public)
    run("openssl", "pkey", *words, check=True)
    return public


def assert_signed(token, subject, public_key, directory):
    header, claims, signature = (base64.urlsafe_b64decode(part + "==") for part in token.split("."))
    assert json.loads(header) == {"alg": "EdDSA", "typ": "JWT"}
    assert json.loads(claims)["sub"] == subject
    assert 3000 < json.loads(claims)["exp"] - time.time() <= 3600
    (directory / "signature").write_bytes(signature)
    (directory / "signed").write_text(token.rpartition(".")[0])
    verify = "openssl pkeyutl -verify -pubin -keyform der -rawin -in signed -sigfile signature"
    run(*verify.split(), "-inkey", public_key, cwd=directory, check=True)
