# SPDX-License-Identifier: Apache-2.0
"""keywalld and the keywall command, cross-built and run in the arm64 guest."""

import json
import re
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
X86_VERBS = ["scan", "rewrite", "learn", "profile", "verify"]


def under(rules, command):
    return f"printf 'version: 1\\n{rules}\\n' >p.yaml; keywall run --policy p.yaml -- {command}"


def with_daemon(script):
    return f"""
        keywalld &
        until keywall status >/dev/null 2>&1; do kill -0 $! || exit; sleep 1; done
        {script}
        kill $!
        wait $!
    """


STEPS = {
    "doctor, no module": "keywall doctor",
    "load": "insmod /keywall.ko service_cpu=1",
    "doctor, no daemon": "keywall doctor --json",
    "control": "subject change",
    "change": under(SIGN, "subject change"),
    "not built": under(SIGN, "subject-plain calls"),
    "status": under(SIGN, "subject shell 'keywall status'"),
    "served": under(SIGN + "\\nunsafe: [service-core]", "subject shell 'keywall status --json'"),
    "install": f"""
        mkdir -p /etc/keywall/policies.d /var/lib
        printf 'version: 1\\nmatch: {{programs: [/bin/subject]}}\\n{SIGN}\\n' \\
            >/etc/keywall/policies.d/signed.yaml
    """,
    "daemon": with_daemon("keywall run -- subject change; keywall events --json"),
    "doctor": with_daemon("keywall doctor"),
    "doctor, unprotected": with_daemon("subject shell 'keywall doctor'"),
    "unload": "keywalld --unload && ! ls /run/keywall/matches",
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


def test_the_daemon_says_that_it_has_no_hooks(ran):
    assert "arm64 has no hooks" in ran["daemon"].stderr
    assert (ran["unload"].status, "hooks" in ran["unload"].stderr) == (0, False)


def test_doctor_fails_only_while_nothing_can_sign(ran):
    without = ran["doctor, no module"]
    assert without.status == 1
    assert re.search(r"^PROBLEM +signing .*keywall.ko is not installed", without.stdout, re.M)
    report = json.loads(ran["doctor, no daemon"].stdout)
    assert (ran["doctor, no daemon"].status, report["ok"], report["level"]) == (0, True, "none")
    states = {check["name"]: check["state"] for check in report["checks"]}
    assert states == {"signing": "ok", "monitor": "ok", "daemon": "missing", "policies": "ok"}


def test_doctor_finds_a_matching_program_that_runs_unprotected(ran):
    assert re.findall(r"^(\w+)  ", ran["doctor"].stdout, re.M) == ["ok"] * 5
    assert re.search(
        r'^PROBLEM +processes .*\n.*"keywall run"', ran["doctor, unprotected"].stdout, re.M
    )


@pytest.mark.parametrize("step", [step for step in STEPS if step.startswith("doctor")])
def test_doctor_gives_no_advice_for_x86(ran, step):
    assert "signing" in ran[step].stdout
    assert not re.search("hooks|PK[US]|dkms|amd64|basic", ran[step].stdout)
