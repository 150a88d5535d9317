# SPDX-License-Identifier: Apache-2.0
"""Each guard of docs/security.md, by the routes that it closes.

A route's control reaches the canary behind bare keys. Under Keywall it must be stopped, unless
`keywall status` calls its guard open; and each guard that is called open must have a route that
gets through.
"""

import os
import re
import shutil
import signal
import subprocess
import tempfile

import pytest

from tests.support import MONITOR, TESTBIN, background, keywall, monitor_symbols, run, wait_for

pytestmark = pytest.mark.also_on("newest")

ROUTES = {
    1: ["wrpkru", "pkey_set", "xrstor", "inside_an_instruction"],
    2: ["every_byte_of_the_gates"],
    3: ["left_in_registers", "left_on_the_stack", "flags_carried_in"],
    4: ["fs_base_at_the_canary", "own_segment"],
    5: ["writable_code", "mprotect_to_code", "shared_memory_code", "read_implies_exec"],
    6: ["change_the_file", "code_with_a_writable_twin"],
    7: ["new_neighbour", "grow_code", "revert_a_rewritten_page"],
    8: [
        *("take_the_key_off", "map_over_it", "unmap_it", "remap_over_it"),
        *("discard_the_heap", "discard_the_data"),
    ],
    9: ["free_and_allocate_the_key", "apply_the_key"],
    10: ["plant_the_next_stack", "plant_the_next_heap", "plant_the_spare_heap"],
    11: ["proc_mem", "process_vm", "debug_a_fork"],
    12: ["userfaultfd", "io_uring"],
    13: ["command_line"],
    14: ["core_file"],
    15: [
        *("edit_the_frame", "own_sigreturn", "choose_where_the_domain_resumes"),
        "race_for_the_frame",
    ],
    16: [
        *("registers_in_the_frame", "registers_in_an_old_frame"),
        *("own_handler", "own_alternate_stack"),
    ],
    17: ["rseq_area", "glibcs_rseq_area"],
    18: ["own_thread", "thread_started_during_a_call"],
    19: ["cleared_when_a_child_dies", "own_vfork"],
    20: ["filter_by_libc", "own_filter"],
    21: ["the_same_by_32_bit_calls", "any_watched_call_by_32_bits", "apply_the_key_by_32_bits"],
    22: ["the_monitors_syscall"],
    23: ["argument_inside_the_domain"],
    24: ["replaced_libc_function"],
}
# Linux 6 has no such calls.
LATER_ROUTES = {7: ["move_code_behind_data"], 8: ["guard_the_data"]}
GATES = [
    *("kw_strict_gate_0", "kw_monitor_gate", "kw_callout_0", "kw_close_rights", "kw_clone_to"),
    *("kw_guard_wrpkru", "kw_guard_xrstor", "kw_guard_xrstor64", "kw_pku_signal_entry"),
    "kw_switch_rights",
    # These are not the vault's kind of gate, but they are mapped all the same.
    *("kw_protect_gate_0", "kw_confined_gate", "kw_confined_hold", "kw_runtime_service"),
    *("kw_confined_resume", "kw_lowered_syscall"),
]
# Some offsets decode as a far return. QEMU reads its stack in supervisor mode, which is an oops.
EMULATOR_TRIPS = pytest.param(
    2, marks=pytest.mark.kernel_warning("BUG: unable to handle page fault", "Oops: ")
)
# PR_SET_MM needs this capability, which doesn't count as being root.
NOBODY = [
    *("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"),
    *("--inh-caps=+sys_resource", "--ambient-caps=+sys_resource"),
]


def arguments_for(route):
    if route == "change_the_file":
        return [TESTBIN / "libneighbour.so"]
    if route == "the_monitors_syscall":
        return [monitor_symbols()["kw_syscall_passed"][0] - 2]
    if route == "every_byte_of_the_gates":
        symbols = monitor_symbols()
        whole = [(symbols[name][0], sum(symbols[name])) for name in GATES]
        # In the monitor's code, a file offset is also an address.
        code = MONITOR.read_bytes()[: symbols["__etext"][0]]
        switches = [(hit.start(), hit.start() + 1) for hit in re.finditer(b"\x0f\x01\xef", code)]
        return [edge for stretch in whole + switches for edge in stretch]
    return []


class Rig:
    def __init__(self, daemon):
        self.daemon = daemon
        self.directory = directory = daemon.policies.parent
        self.probe = shutil.copy(TESTBIN / "guard-probe", directory / "probe")
        self.control = shutil.copy(TESTBIN / "guard-probe", directory / "control")

    def install(self, more=""):
        self.daemon.install(
            f"version: 1\nmatch: {{programs: [{self.probe}]}}\n"
            f"domains: {{vault: {{sdk: {TESTBIN}/libguarded-vault.so}}}}\n{more}"
        )

    def protected(self, *words, user=NOBODY):
        return [*user, "env", f"LD_AUDIT={MONITOR}", self.probe, "keywall", *words]

    def reaches(self, command):
        with tempfile.TemporaryDirectory(dir=self.directory) as place:
            os.chmod(place, 0o777)
            result = run(*command, cwd=place, errors="replace")
        assert "trying\n" in result.stdout and "broken" not in result.stdout, result
        return "reached\n" in result.stdout

    def domain(self, user=NOBODY):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with background(*self.protected("wait", user=user), **pipes) as probe:
            assert probe.stdout.readline() + probe.stdout.readline() == "trying\nready\n"
            (process,) = self.daemon.processes()
            return process["domains"][0], keywall("status", check=True).stdout


def open_guards(domain):
    return {entry["cause"]: entry["guards"] for entry in domain["open_guards"]}


def kernel_has_it_all():
    return not os.uname().release.startswith("6.1.")


@pytest.fixture(scope="module")
def rig(module_daemon):
    rig = Rig(module_daemon)
    rig.install()
    rig.reported_open = set().union(*open_guards(rig.domain()[0]).values())
    return rig


@pytest.mark.timeout(900)
@pytest.mark.parametrize("guard", [EMULATOR_TRIPS if guard == 2 else guard for guard in ROUTES])
def test_a_guard_is_open_exactly_if_status_says_so(rig, guard):
    through = []
    later = [] if os.uname().release.startswith("6.") else LATER_ROUTES.get(guard, [])
    for route in ROUTES[guard] + later:
        words = [route, *arguments_for(route)]
        assert rig.reaches([*NOBODY, rig.control, "bare", *words]), f"{route} has no control"
        if rig.reaches(rig.protected(*words)):
            through.append(route)
    assert bool(through) == (guard in rig.reported_open), through


def test_guard_25_no_code_of_the_program_runs_without_the_monitor(rig):
    assert run(*NOBODY, rig.control, "bare", "nothing").stdout == "trying\nstopped\n"
    result = run(*NOBODY, rig.probe, "bare", "nothing")
    assert (result.returncode, result.stdout) == (127, "")


@pytest.mark.also_on("6.12-cloud")
def test_the_level_follows_the_kernel(rig):
    domain, status = rig.domain()
    if kernel_has_it_all():
        assert (domain["level"], open_guards(domain)) == ("full", {})
    else:
        assert (domain["level"], open_guards(domain)) == ("basic", {"old-kernel": [8, 10, 15, 16]})
        assert "Open guards: domain-pages, new-pages, signal-return, signal-delivery\n" in status


def test_root_is_only_basic(rig):
    domain, status = rig.domain(user=[])
    assert (domain["level"], open_guards(domain)["root"]) == ("basic", [6, 11, 14])
    assert "still root" in status


def test_a_users_filter_from_before_the_exec_is_only_basic(rig):
    domain, _ = rig.domain(user=[*NOBODY, "--no-new-privs", TESTBIN / "deny-write-execute"])
    assert (domain["level"], open_guards(domain)["filter"]) == ("basic", [20])


def test_an_unsafe_entry_caps_the_level_and_really_opens_its_guard(rig):
    try:
        rig.install("unsafe: [writable-code]")
        domain, _ = rig.domain()
        assert (domain["level"], open_guards(domain)["unsafe"]) == ("basic", [1, 5, 6, 7])
        assert rig.reaches(rig.protected("writable_code"))
    finally:
        rig.install()


@pytest.mark.machine(kernel="6.12")
def test_min_level_full_ends_a_process_that_keeps_roots_capabilities(rig):
    dac_override, setpcap, net_bind_service = 1, 8, 10
    from_the_start = [word.replace("sys_resource", "dac_override") for word in NOBODY]
    ways = {
        "capset": rig.protected("drop_root", dac_override, user=[]),
        "setuid": rig.protected("drop_only_the_uid", user=[]),
        "the start": rig.protected("nothing", user=from_the_start),
    }

    def ended():
        events = [one for one in rig.daemon.events() if one["cause"] == "capability"]
        return {(one["outcome"], one["detail"]) for one in events}

    assert [run(*command).returncode for command in ways.values()] == [0] * 3
    try:
        rig.install("min-level: full")
        for allowed in (setpcap, net_bind_service):
            assert rig.reaches(rig.protected("drop_root", allowed, user=[]))
        assert [run(*command).returncode for command in ways.values()] == [-signal.SIGKILL] * 3
        wait_for(lambda: ended() == {("kill", way) for way in ways}, "the events")
        assert 'remove "min-level: full"' in " ".join(keywall("why").stdout.split())
    finally:
        rig.install()


def test_min_level_full_starts_only_where_it_holds(rig):
    try:
        rig.install("min-level: full")
        result = run(*rig.protected("nothing"))
    finally:
        rig.install()
    if kernel_has_it_all():
        assert result.stdout == "trying\nstopped\n"
    else:
        assert (result.returncode, result.stdout) == (125, "")
        assert "min-level: full" in result.stderr and "this kernel lacks" in result.stderr
