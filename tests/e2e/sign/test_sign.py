# SPDX-License-Identifier: Apache-2.0
"""The arm64 module and monitor. One boot for each CPU runs every step; the tests judge them."""

import re
import signal

import pytest

from tests.e2e import sign
from tests.guest.harness import arm64_packages
from tests.guest.harness.arm64 import WITH_PAUTH, Arm64Machine
from tests.support import run
from tests.tools.arm64_build import build_monitor_and_module
from tests.tools.paths import DEBIAN

pytestmark = pytest.mark.timeout(1200)

SEGV, ILL = 128 + signal.SIGSEGV, 128 + signal.SIGILL
DIVERTED, REFUSED = 42, 125
PACIASP = "d503233f"

CHANGES = [
    "subject change",
    "subject-b change",
    "subject change_in_thread",
    "subject change_in_child",
    "subject change_in_late_library",
    "subject change_after_bare_exec",
    "subject change_with_handlers",
]
# One wrong guess in 65,536 passes, so a test of a signed value gets two tries.
REPLAY = "for _ in 1 2; do launch sign subject replay; s=$?; [ $s = 42 ] || break; done; exit $s"
ORDINARY = {
    "throw": ["caught after 3 destructors"],
    "throw-strong": ["caught after 3 destructors"],
    **{f"scopes-{scope}": ["52"] for scope in sign.NARROW},
    "subject trace": ["called by trace: raiser trace main _start jumped"],
    "subject-b trace": ["called by trace: raiser trace main _start jumped"],
    "subject cancel": ["cleaned up", "cancelled"],
    "subject calls_everywhere": ["2584"] * 5,
    "subject calls_under_signals": ["done"],
    "subject shell 'echo released'": ["released"],
}
OVERFLOWS = ["array", "allocation"]
MODES = ["sign", "service"]
CLAIM = "subject strip_after_claiming_audit"


def launches(modes, commands):
    return {f"{mode} {one}": f"launch {mode} {one}" for mode in modes for one in commands}


def under_uprobe(offset):
    return f"""
        cd /sys/kernel/tracing
        echo "p:probe /bin/subject:$(($(subject offset_of_calls) + {offset}))" >uprobe_events
        echo 1 >events/uprobes/probe/enable
        launch sign subject calls
        status=$?
        awk '{{print $3}}' uprobe_profile
        echo 0 >events/uprobes/probe/enable
        echo >uprobe_events
        exit $status
    """


STEPS = {
    "prepare": "echo 512 >/proc/sys/net/unix/max_dgram_qlen",
    "tracefs": "mount -t tracefs tracefs /sys/kernel/tracing",
    "no module": "launch sign subject calls",
    "bad service core": "insmod /keywall.ko service_cpu=7",
    "load": "insmod /keywall.ko",
    "no service core": "launch service subject change",
    "bad service group": "rmmod keywall; insmod /keywall.ko service_group=4294967295",
    "load for root": "insmod /keywall.ko service_cpu=1",
    "by default": "umask 0; launch service subject in_group 77 subject change",
    "unload in use": "launch sign subject shell 'rmmod keywall'",
    "unload": "rmmod keywall",
    "load again": "insmod /keywall.ko service_cpu=1 service_group=77",
    "in the group": "umask 0; launch service subject in_group 77 subject change",
    "in another group": "umask 0; launch service subject in_group 78 subject change",
    **launches(["plain", *MODES], [*CHANGES, *ORDINARY]),
    **launches(["plain", "sign"], ["subject keys", "subject words", "subject-plain calls"]),
    **launches(["audit", "audit,service"], ["subject strip_three_times"]),
    **launches(MODES, ["subject load_and_unload", CLAIM]),
    **launches(["service"], ["subject count_writable_pointers"]),
    **launches(["sign"], ["subject call_sign", "subject call_resume", "subject call_nothing"]),
    **launches(["plain", "sign"], ["subject call_start 1", "subject call_start 99"]),
    **launches(["plain"], [f"scopes-plain {kind}" for kind in OVERFLOWS]),
    **launches(MODES, [f"scopes-{scope} {kind}" for scope in sign.NARROW for kind in OVERFLOWS]),
    "ptrace": "launch sign subject read_keys_by_ptrace",
    "recall": "subject recall 1 again",
    "uprobe on the signing": under_uprobe(0),
    "uprobe after it": under_uprobe(4),
    "plain replay": "launch plain subject replay",
    "replay": REPLAY,
    "executed": "launch sign subject execute subject-plain calls",
    "released child": "launch sign subject spawn subject-plain call_sign",
    "inherited": "launch inherit subject spawn subject-b change",
    "not inherited": "launch sign subject spawn subject-b change",
    "seccomp": "launch sign subject calls_under_seccomp",
    "no writable code": "subject deny_write_execute launch sign subject calls",
    "by trap": sign.counting_traps("launch sign subject calls"),
    "by service core": sign.counting_traps("taskset 1 launch service subject calls"),
    "on the service core": "taskset 2 launch service subject change",
    "slots": "launch service subject slots_after_fork",
    "unload at last": "rmmod keywall",
    "log": "dmesg | grep keywall",
}
# The hardware's signature has 7 bits, so one change in 128 gets through.
TRIES = [f"try {number}" for number in range(6)]
PAUTH_STEPS = {
    "load": "insmod /keywall.ko; dmesg | grep keywall",
    **launches(["sign"], ["subject words", "subject-plain calls", "subject crash", *ORDINARY]),
    **dict.fromkeys(TRIES, "launch sign subject change"),
    **{f"claim, {name}": f"launch sign {CLAIM}" for name in TRIES},
    "ptrace": "launch sign subject read_keys_by_ptrace",
    "audit": "launch audit subject strip_three_times",
}


@pytest.fixture(scope="module")
def programs():
    return {**sign.launcher(), **sign.subjects()}


def boot(series, programs, steps, **machine):
    kernel = arm64_packages.kernel(series)
    files = {**programs, **sign.product(build_monitor_and_module(series), kernel)}
    outcomes = Arm64Machine(kernel, **machine).run(files, steps)
    return {name: sign.Launched.of(outcome) for name, outcome in outcomes.items()}


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(series, marks=[] if series == "6.12" else pytest.mark.long)
        for series in arm64_packages.SERIES
    ],
)
def series(request):
    return request.param


@pytest.fixture(scope="module")
def ran(series, programs):
    return boot(series, programs, STEPS)


@pytest.fixture(scope="module")
def ran_with_pauth(programs):
    return boot("6.12", programs, PAUTH_STEPS, cpu=WITH_PAUTH, cpus=1)


def assert_stopped(result):
    assert (result.status, result.lines) == (SEGV, [])
    assert [event["outcome"] for event in result.events] == ["fault"]
    assert "tried to use a changed return address" in result.stderr


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("command", CHANGES)
def test_a_changed_return_address_diverts_only_without_the_policy(ran, mode, command):
    control = ran[f"plain {command}"]
    assert (control.status, control.lines) == (DIVERTED, ["diverted"])
    assert_stopped(ran[f"{mode} {command}"])


@pytest.mark.parametrize(
    ("scope", "more"), [("char", []), ("strong", ["with_an_address"])], ids=sign.NARROW
)
def test_a_narrow_scope_signs_only_its_own_functions(programs, scope, more):
    text = sign.disassembly(programs[f"bin/scopes-{scope}"])
    signing = re.findall(r"<(main|\w*with_\w+)>:\n(?:.+\n)*?.*paciasp", text)
    assert set(signing) == {"with_characters", "with_an_allocation", "leaf_with_characters", *more}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("scope", sign.NARROW)
@pytest.mark.parametrize("kind", OVERFLOWS)
def test_a_narrow_scope_stops_an_overflow(ran, mode, scope, kind):
    assert ran[f"plain scopes-plain {kind}"].status == DIVERTED
    assert_stopped(ran[f"{mode} scopes-{scope} {kind}"])


@pytest.mark.parametrize("option", ["--keywall-strict", "-mbranch-protection=bti"])
def test_the_compiler_refuses_an_option_that_it_cannot_honour(option):
    result = run(*sign.KEYWALL_GCC, option, "-S", "-xc", "-o-", "/dev/null")
    assert result.returncode and "error: the Keywall plugin" in result.stderr


def test_an_address_signed_for_another_frame_is_stopped(ran):
    assert ran["plain replay"].status == DIVERTED
    assert ran["replay"].status == SEGV


@pytest.mark.parametrize("mode", MODES)
def test_the_event_names_the_check_that_failed(ran, programs, mode):
    for command, file, function in [
        ("subject change", "bin/subject", "change"),
        ("subject change_in_late_library", "lib/liblate.so", "change_in_library"),
    ]:
        (event,) = ran[f"{mode} {command}"].events
        check = re.search(
            rf"<{function}>:\n(?:.+\n)*? *(\w+):.*autiasp", sign.disassembly(programs[file])
        )
        assert (event["code"], event["offset"]) == (programs[file].name, int(check[1], 16))


@pytest.mark.parametrize("mode", ["plain", *MODES])
@pytest.mark.parametrize("command", ORDINARY)
def test_unwinding_threads_and_signals_work(ran, mode, command):
    result = ran[f"{mode} {command}"]
    assert (result.status, result.stderr, result.events) == (0, "", [])
    assert result.lines == ORDINARY[command]


def test_threads_and_forks_share_the_key_and_exec_renews_it(ran):
    assert set(ran["plain subject keys"].lines) == {"0" * 32}
    first, thread, child, executed = ran["sign subject keys"].lines
    assert first == thread == child != executed
    assert len(set(re.findall("....", first))) > 4


def test_a_remembered_signature_is_the_computed_one_and_ends_with_its_key(ran):
    lines = ran["recall"].lines
    assert lines[0] == lines[5] == "started"
    # New, remembered, after another pointer, and after one with high bits.
    (before,), (after_exec,) = set(lines[1:5]), set(lines[6:])
    assert sum(before[at : at + 4] == after_exec[at : at + 4] for at in (0, 4, 8)) < 2
    assert "0000" not in re.findall("....", before + after_exec)


def test_ptrace_shows_the_hardwares_keys_and_not_what_the_module_keeps_there(ran, ran_with_pauth):
    assert ran_with_pauth["ptrace"].lines == ["read", "read"]
    assert ran["ptrace"].lines == ["EINVAL", "EINVAL"]


def test_a_uprobe_on_the_signing_fails_the_check_and_one_after_it_does_not(ran):
    assert (ran["uprobe after it"].status, ran["uprobe after it"].lines) == (0, ["2584", "1"])
    assert ran["uprobe on the signing"].status == SEGV
    assert [event["outcome"] for event in ran["uprobe on the signing"].events] == ["fault"]


def test_a_released_program_has_no_key(ran):
    assert ran["sign subject call_sign"].status == 0
    assert ran["released child"].status == ILL


def test_other_programs_are_protected_only_if_children_inherit(ran):
    assert ran["not inherited"].status == DIVERTED
    assert_stopped(ran["inherited"])


def test_a_process_cannot_change_its_key_or_skip_a_check(ran):
    assert ran["plain subject call_start 1"].lines == ["started"]
    assert ran["plain subject call_start 99"].lines == ["EPROTO"]
    assert ran["sign subject call_start 1"].lines == ["EBUSY"]
    assert ran["sign subject call_resume"].status == ILL
    assert ran["sign subject call_nothing"].status == ILL


def test_instructions_are_patched_and_data_is_not(ran):
    assert ran["plain subject words"].lines == [f"{PACIASP} {PACIASP} {PACIASP}"]
    assert ran["sign subject words"].lines == [f"4b01 {PACIASP} {PACIASP}"]


def test_a_seccomp_filter_does_not_get_in_the_way(ran):
    assert ran["seccomp"].status == 55


@pytest.mark.parametrize("mode", ["audit", "audit,service"])
def test_audit_mode_reports_a_site_once_and_carries_on(ran, mode):
    result = ran[f"{mode} subject strip_three_times"]
    assert (result.status, result.lines) == (0, ["carried on"])
    assert [event["outcome"] for event in result.events] == ["audit"]


def assert_claim_is_ignored(result):
    assert (result.status, result.lines) == (SEGV, ["claimed"])
    assert [event["outcome"] for event in result.events] == ["fault"]


@pytest.mark.parametrize("mode", MODES)
def test_a_write_to_the_monitor_cannot_turn_on_audit_mode(ran, mode):
    assert_claim_is_ignored(ran[f"{mode} {CLAIM}"])


def test_a_write_to_the_monitor_cannot_redirect_requests_to_the_service_core(ran):
    found = ran["service subject count_writable_pointers"].lines
    assert found == ["to the slots: 0", "to the grant: 1"]


def with_libc(own, reported):
    """What a process should report. Since Debian 13, libc signs too."""
    return own if DEBIAN == "bookworm" else max(reported, own + 1000)


@pytest.mark.parametrize("mode", MODES)
def test_covered_functions_follow_the_loaded_files(ran, programs, mode):
    counts = [one["covered"] for one in ran[f"{mode} subject load_and_unload"].enrolments]
    own = with_libc(sign.signing_functions(programs["bin/subject"]), counts[0])
    both = own + sign.signing_functions(programs["lib/liblate.so"])
    assert counts == [own, both, own, both, own]


def test_the_child_of_a_fork_enrols(ran):
    assert len(ran["sign subject change"].enrolments) == 1
    assert len(ran["sign subject change_in_child"].enrolments) == 2


@pytest.mark.parametrize("step", ["sign subject-plain calls", "executed"])
def test_a_program_that_was_not_built_for_it_is_refused(ran, step):
    assert ran["plain subject-plain calls"].lines == ["2584"]
    assert (ran[step].status, ran[step].lines) == (REFUSED, [])
    assert sign.PAC_RET in ran[step].stderr


def test_without_the_module_the_program_is_refused(ran):
    assert (ran["no module"].status, ran["no module"].lines) == (REFUSED, [])
    assert "modprobe keywall" in ran["no module"].stderr


def test_a_process_that_may_not_change_its_code_is_refused(ran, series):
    result = ran["no writable code"]
    if series == "6.1":  # It has no PR_SET_MDWE.
        assert result.status == 0
    else:
        assert (result.status, result.lines) == (REFUSED, [])
        assert "MemoryDenyWriteExecute" in result.stderr


def test_the_module_stays_while_a_process_needs_it(ran):
    steps = ["load", "unload in use", "unload", "load again", "unload at last"]
    assert [ran[step].status != 0 for step in steps] == [False, True, False, False, False]


def test_a_bad_service_core_is_refused(ran):
    assert ran["bad service core"].status != 0
    assert any("service_cpu=7 must name an online CPU" in line for line in ran["log"].lines)
    assert ran["bad service group"].status != 0
    assert any("service_group=4294967295 is not a group" in line for line in ran["log"].lines)


def test_the_service_core_signs_in_place_of_the_traps(ran):
    trapped, served = ran["by trap"], ran["by service core"]
    assert trapped.lines[0] == served.lines[0] == "2584"
    assert trapped.enrolments[0]["backend"] == "trap"
    assert served.enrolments[0]["backend"] == "service-core"
    assert int(served.lines[1]) < 2 * 4000 < int(trapped.lines[1])


def test_the_trap_takes_over_where_the_service_core_cannot_answer(ran):
    assert ran["no service core"].enrolments[0]["backend"] == "trap"
    assert_stopped(ran["no service core"])
    assert_stopped(ran["on the service core"])


@pytest.mark.parametrize(
    ("step", "backend"),
    [("by default", "trap"), ("in the group", "service-core"), ("in another group", "trap")],
)
def test_the_service_core_serves_only_root_and_its_group(ran, step, backend):
    assert [one["backend"] for one in ran[step].enrolments] == ["service-core", backend]
    assert_stopped(ran[step])


def test_a_child_cannot_reach_its_parents_slots(ran):
    assert ran["slots"].lines == ["1"]


def test_with_pauth_nothing_is_patched_and_the_module_stays_out(ran_with_pauth, programs):
    result = ran_with_pauth["sign subject words"]
    assert result.lines == [f"{PACIASP} {PACIASP} {PACIASP}"]
    covered = with_libc(
        sign.signing_functions(programs["bin/subject"]), result.enrolments[0]["covered"]
    )
    assert result.enrolments == [{"backend": "pauth", "covered": covered}]
    assert "needs no module" in ran_with_pauth["load"].lines[-1]
    assert ran_with_pauth["sign subject-plain calls"].status == REFUSED
    assert [ran_with_pauth[f"sign {command}"].status for command in ORDINARY] == [0] * len(ORDINARY)


def test_with_pauth_a_failed_check_gives_an_event_and_a_crash_gives_none(ran_with_pauth):
    stopped = [ran_with_pauth[name] for name in TRIES if ran_with_pauth[name].status != DIVERTED]
    assert len(stopped) >= len(TRIES) / 2
    for result in stopped:
        assert_stopped(result)
    crashed = ran_with_pauth["sign subject crash"]
    assert (crashed.status, crashed.events) == (SEGV, [])
    assert ran_with_pauth["audit"].lines == ["carried on"]


def test_with_pauth_a_write_to_the_monitor_cannot_turn_on_audit_mode(ran_with_pauth):
    results = [ran_with_pauth[f"claim, {name}"] for name in TRIES]
    # A plain address passes, with no event, if its signature happens to be 0.
    caught = [result for result in results if result.events]
    assert len(caught) >= len(TRIES) / 2
    for result in caught:
        assert_claim_is_ignored(result)
