# SPDX-License-Identifier: Apache-2.0
"""The hostile library's program, and its policies."""

from pathlib import Path

from tests.support import TESTBIN

USER = TESTBIN / "hostile-user"
PROFILE = (Path(__file__).parent / "libhostile.so.yaml").read_text()
LENT = {"reads": "lent"}
FAILS = {**LENT, "on-violation": "fail"}


def domain(keys, library="hostile"):
    return {library: {"confine": [str(TESTBIN / f"lib{library}.so")], **keys}}


def write_profile(policies, text=PROFILE):
    folder = policies / "profiles.d"
    folder.mkdir(mode=0o755, exist_ok=True)
    (folder / "libhostile.so.yaml").write_text(text)
    (folder / "libhostile.so.yaml").chmod(0o644)
