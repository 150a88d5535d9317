# SPDX-License-Identifier: Apache-2.0
"""The domain trusts nothing of its caller."""

import hmac
import json
from pathlib import Path

from tests.e2e.tls.site import FOR_CTYPES
from tests.support import BUILD, PYTHON, run


def test_bad_requests_are_refused_and_stand_ins_serve_one_use(site, backend):
    key, _ = site.add("site", "p256")
    caller = (PYTHON, "-I", Path(__file__).with_name("caller.py"), BUILD / "lib/libkeywall.so", key)
    under = site.under(backend, session_keys=True, **FOR_CTYPES)
    report = json.loads(run(*under, *caller, check=True).stdout)

    answers = report["answers"]
    assert all(answers.pop(f"good {what}") > 0 for what in ("signature", "operation", "file"))
    assert answers.pop("good record") >= 0
    not_listed = ("unlisted file", "file beyond the pattern", "root within a name")
    assert {answers.pop(name) for name in not_listed} == {-4998}
    assert set(answers.values()) <= {-5000, -4999}, answers

    early_secret = hmac.digest(bytes(32), bytes(32), "sha256")
    iv = hmac.digest(early_secret, b"\x00\x20\x08tls13 iv\x00\x01", "sha256")
    assert report["iv"] == iv.hex()
    assert report["secret"] != early_secret.hex() and report["mac"] != iv.hex()
