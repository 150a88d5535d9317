# SPDX-License-Identifier: Apache-2.0
"""doctor promises the pku back end only where a process can really take a key."""

import ctypes
import errno
import json
import struct

import pytest

from tests.support import keywall

pytestmark = pytest.mark.needs_keys

PKEY_MPROTECT, PKEY_ALLOC, REBOOT = 329, 330, 169
DENY, KILL, ALLOW = 0x50000 | errno.EPERM, 0x80000000, 0x7FFF0000
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2


def doctor_under_filter(call, action):
    def install():
        # Load the call's number; if it is that call, return the action; or else allow it.
        steps = [(0x20, 0, 0, 0), (0x15, 0, 1, call), (0x06, 0, 0, action), (0x06, 0, 0, ALLOW)]
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
        program = struct.pack("HP", len(steps), ctypes.addressof(code))
        prctl = ctypes.CDLL(None).prctl
        assert prctl(PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
        assert prctl(PR_SET_SECCOMP, ctypes.c_ulong(SECCOMP_MODE_FILTER), program) == 0

    report = json.loads(keywall("doctor", "--json", preexec_fn=install).stdout)
    return {check["name"]: check for check in report["checks"]}


def test_a_filter_of_other_calls_leaves_the_keys():
    assert doctor_under_filter(REBOOT, DENY)["cpu"]["state"] == "ok"


@pytest.mark.parametrize(
    ("call", "action", "words"),
    [
        (PKEY_ALLOC, DENY, "Operation not permitted"),
        (PKEY_ALLOC, KILL, "kills the caller"),
        (PKEY_MPROTECT, DENY, "Operation not permitted"),
    ],
)
def test_a_filter_of_the_keys_is_named_and_the_kernel_is_not_blamed(call, action, words):
    checks = doctor_under_filter(call, action)
    assert (checks["cpu"]["state"], checks["signal-frames"]["state"]) == ("missing", "unknown")
    assert words in checks["cpu"]["detail"] and "seccomp filter" in checks["cpu"]["remedy"]
