# SPDX-License-Identifier: Apache-2.0
"""Ordinary programs don't notice the monitor. Every control is the same command without it."""

from tests.support import TESTBIN

USER = TESTBIN / "habits-user"
LIBRARY = TESTBIN / "libhabits.so"
HABITS = {"subject": {"protect": [str(LIBRARY)]}}
# It has a profile, and so a mirror.
ZLIB = {"zlib": {"protect": ["libz.so.1"]}}
BOTH = HABITS | ZLIB
