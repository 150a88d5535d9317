# SPDX-License-Identifier: Apache-2.0
"""`return-addresses: shadow` under the system daemon's hooks, and beside a `full` domain."""

import shutil
import signal

import pytest

from tests.e2e.shadow.programs import DIVERT, DIVERTED
from tests.guest.guards.test_guards import NOBODY, Rig, open_guards
from tests.support import MONITOR, TESTBIN, monitor_symbols, run, wait_for

pytestmark = pytest.mark.machine(kernel="6.12")


@pytest.fixture(scope="module")
def rig(module_daemon):
    rig = Rig(module_daemon)
    shutil.copy(TESTBIN / "guard-probe-shadowed", rig.probe)
    rig.install("return-addresses: shadow")
    return rig


def test_a_change_is_stopped_with_an_event(rig):
    program = shutil.copy(DIVERT, rig.directory / "divert")
    ordinary = shutil.copy(TESTBIN / "ordinary-strict", rig.directory / "ordinary")
    control = run(*NOBODY, program, "caller")
    assert (control.returncode, control.stdout) == DIVERTED
    text = f"version: 1\nmatch: {{programs: [{program}, {ordinary}]}}\nreturn-addresses: shadow\n"
    rig.daemon.install(text, "returns")

    protected = [*NOBODY, "env", f"LD_AUDIT={MONITOR}"]
    assert run(*protected, ordinary, check=True).stdout == run(TESTBIN / "ordinary-plain").stdout
    for way in ("caller", "rbp", "both-copies"):
        result = run(*protected, program, way)
        assert result.returncode == -signal.SIGSEGV and "diverted" not in result.stdout

    def events():
        return [event for event in rig.daemon.events() if event["policy"] == "returns"]

    wait_for(lambda: len(events()) >= 3, "the events")
    assert [(one["outcome"], one["cause"], one["detail"], one["code"]) for one in events()] == [
        ("fault", "return-address", "return address", "divert"),
        ("fault", "return-address", "frame pointer", "divert"),
        ("fault", "write", "the shadow stack", "divert"),
    ]


def test_a_domain_beside_it_stays_full(rig):
    domain, status = rig.domain()
    assert (domain["level"], open_guards(domain)) == ("full", {})
    assert "]: shadow, " in status


# Some offsets decode as a far return. QEMU reads its stack in supervisor mode, which is an oops.
@pytest.mark.kernel_warning("BUG: unable to handle page fault", "Oops: ")
def test_entering_its_gates_at_any_byte_opens_no_domain(rig):
    symbols = monitor_symbols()
    gates = [symbols["kw_shadow_write"], symbols["kw_shadow_mismatch"]]
    words = ["every_byte_of_the_gates", *(edge for gate in gates for edge in (gate[0], sum(gate)))]
    assert rig.reaches([*NOBODY, rig.control, "bare", *words])
    assert not rig.reaches(rig.protected(*words))
