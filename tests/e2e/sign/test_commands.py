# SPDX-License-Identifier: Apache-2.0
"""keywalld and the keywall command, cross-built and run in the arm64 guest."""

import json
import signal

import pytest

from tests.e2e import sign
from tests.guest.harness import arm64_packages
from tests.guest.harness.arm64 import Arm64Machine
from tests.tools import arm64_build

pytestmark = [pytest.mark.long, pytest.mark.timeout(3600)]

SIGN = "return-addresses: sign"
X86_RULES = {
    "domains": "domains: {db: {protect: [libc.so.6]}}",
    "kernel": "kernel: {reserved-pkeys: 1-7}",
    "jit": "jit: inspect",
    "backend": "backend: mprotect",
    "return-addresses": "return-addresses: shadow",
}
X86_VERBS = ["scan", "rewrite", "learn", "verify"]


def under(rules, command):
    return f"printf 'version: 1\\n{rules}\\n' >p.yaml; keywall run --policy p.yaml -- {command}"


STEPS = {
    "load": "insmod /keywall.ko service_cpu=1",
    "control": "subject change",
    "change": under(SIGN, "subject change"),
    "not built": under(SIGN, "subject-plain calls"),
    "status": under(SIGN, "subject shell 'keywall status'"),
    "served": under(SIGN + "\\nunsafe: [service-core]", "subject shell 'keywall status --json'"),
    "hooks": "mkdir -p /etc/keywall/policies.d; keywalld",
    "daemon": f"""
        printf 'version: 1\\nmatch: {{programs: [/bin/subject]}}\\n{SIGN}\\n' \\
            >/etc/keywall/policies.d/signed.yaml
        keywalld --no-hooks &
        until keywall status >/dev/null 2>&1; do kill -0 $! || exit; sleep 1; done
        keywall run -- subject change
        keywall events --json
        keywall events >&2
        kill $!
        wait $!
    """,
    **{key: under(rule, "subject calls") for key, rule in X86_RULES.items()},
    **{verb: f"keywall {verb} /bin/subject" for verb in X86_VERBS},
}


@pytest.fixture(scope="module")
def programs():
    return sign.subjects()


@pytest.fixture(scope="module")
def ran(programs):
    kernel = arm64_packages.kernel("6.12")
    build = arm64_build.build_all()
    files = programs | sign.product(build, kernel)
    files |= {f"usr/bin/{name}": build / "bin" / name for name in ("keywall", "keywalld")}
    return Arm64Machine(kernel, sysroot=arm64_build.sysroot()).run(files, STEPS, 1800)


def test_run_stops_a_changed_return_address(ran):
    assert ran["control"].stdout == "diverted\n"
    assert (ran["change"].status, ran["change"].stdout) == (128 + signal.SIGSEGV, "")
    assert "tried to use a changed return address from subject+0x" in ran["change"].stderr


def test_run_names_the_flag_that_a_program_lacks(ran):
    assert (ran["not built"].status, ran["not built"].stdout) == (125, "")
    assert sign.PAC_RET in ran["not built"].stderr


def test_status_shows_what_signs_and_the_covered_functions(ran, programs):
    covered = sign.signing_functions(programs["bin/subject"])
    assert f"sign, {covered} functions covered" in ran["status"].stdout
    assert " trap" in ran["status"].stdout
    (process,) = json.loads(ran["served"].stdout)["processes"]
    assert (process["backend"], process["covered_functions"]) == ("service-core", covered)


def test_the_daemon_records_the_event(ran):
    assert ran["daemon"].status == 0, ran["daemon"].stderr
    (event,) = json.loads(ran["daemon"].stdout)["events"]
    wanted = {"policy": "signed", "outcome": "fault", "cause": "return-address", "code": "subject"}
    assert {key: event[key] for key in wanted} == wanted


@pytest.mark.parametrize("key", X86_RULES)
def test_a_rule_for_x86_is_refused_at_its_line(ran, key):
    assert (ran[key].status, ran[key].stdout) == (125, "")
    (line,) = ran[key].stderr.splitlines()
    assert line.startswith("p.yaml:2:") and f"{key}: " in line and "needs x86-64" in line


@pytest.mark.parametrize("verb", X86_VERBS)
def test_a_verb_for_x86_is_refused(ran, verb):
    assert ran[verb].status == 1
    assert f"{verb} needs x86-64" in ran[verb].stderr


def test_the_hooks_are_refused_with_the_way_out(ran):
    assert ran["hooks"].status == 1
    assert "need x86-64" in ran["hooks"].stderr and "--no-hooks" in ran["hooks"].stderr
