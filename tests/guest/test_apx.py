# SPDX-License-Identifier: Apache-2.0
"""A CPU with APX caps the level. The emulator has none, so the monitor is told that it has."""

import struct

import pytest

from tests.guest.guards.test_guards import Rig, open_guards
from tests.guest.system import covered, running_daemon
from tests.support import MONITOR, run

pytestmark = pytest.mark.machine(kernel="6.12")

READ_XCR0 = bytes.fromhex("31c9 0f01d0")
AVX_AND_KEYS, APX = 0x207, 1 << 19


@pytest.mark.parametrize("apx", [0, APX], ids=["control", "apx"])
def test_apx_opens_the_guards_that_know_nothing_of_it(apx):
    constant = b"\xb8" + struct.pack("<I", AVX_AND_KEYS | apx)
    monitor = MONITOR.read_bytes().replace(READ_XCR0, constant)
    with covered(MONITOR, monitor):
        MONITOR.chmod(0o755)
        with running_daemon() as daemon:
            rig = Rig(daemon)
            rig.install()
            domain, status = rig.domain()
            rig.install("min-level: full")
            strict = run(*rig.protected("nothing"))
    if apx:
        assert (domain["level"], open_guards(domain)) == ("basic", {"apx": [1, 3, 4]})
        assert "a CPU with APX" in status
        assert strict.returncode == 125 and "this CPU has APX" in strict.stderr
    else:
        assert domain["level"] == "full" and "keywall" not in strict.stderr
