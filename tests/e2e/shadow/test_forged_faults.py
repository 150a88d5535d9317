# SPDX-License-Identifier: Apache-2.0
"""A forged fault doesn't carry a thread past the check that follows a WRPKRU."""

import re

import pytest

from tests.e2e.shadow.programs import in_the_guest_too, shadowed
from tests.support import MONITOR, TESTBIN, monitor_symbols, run


@pytest.mark.needs_keys
@in_the_guest_too
def test_a_forged_fault_after_a_switch_opens_nothing(backend, tmp_path):
    assert run(TESTBIN / "forge", "control", check=True).stdout == "15\n"
    start, size = monitor_symbols()["kw_shadow_write"]
    gate = MONITOR.read_bytes()[start : start + size]
    switches = [start + hit.start() for hit in re.finditer(b"\x0f\x01\xef", gate)]
    results = [shadowed(tmp_path, TESTBIN / "forge", offset).stdout for offset in switches]
    assert results == ["0\n", "0\n"]
