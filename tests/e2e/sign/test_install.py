# SPDX-License-Identifier: Apache-2.0
"""What docs/arm64.md has an admin install, in an arm64 guest that boots systemd."""

import json
import re

import pytest

from tests.e2e import sign
from tests.guest.harness import arm64_packages
from tests.guest.harness.arm64 import WITH_PAUTH, WITHOUT_PAUTH, Arm64Machine
from tests.support import run
from tests.tools import arm64_build

pytestmark = [pytest.mark.long, pytest.mark.timeout(3600)]

CPUS = {"trap": WITHOUT_PAUTH, "pauth": WITH_PAUTH}
POLICY = """
version: 1
match: {programs: [/bin/subject], units: [server.service]}
return-addresses: sign
"""
SERVER = """
[Unit]
Wants=keywalld.service
After=keywalld.service

[Service]
User=nobody
ExecStart=/usr/local/bin/keywall run -- /bin/subject shell "sleep 1000"
"""
FILES = "find /etc/keywall /etc/systemd/system | sort"
SWITCHES = ["enable signed", "enable --audit signed", "disable signed", "disable --all"]

STEPS = {
    "prepare": f"""
        /sbin/depmod # the shell prefers its own
        echo nobody:x:65534:65534::/:/bin/false >/etc/passwd
        mkdir -p /etc/keywall/policies.d
        echo '{POLICY}' >/etc/keywall/policies.d/signed.yaml
        echo '{SERVER}' >/etc/systemd/system/server.service
        systemctl daemon-reload
    """,
    "doctor before": "keywall doctor",
    "start": """
        systemctl start server
        for _ in $(seq 30); do keywall status | grep -q covered && break; sleep 1; done
        keywall status --json
    """,
    "doctor": "keywall doctor",
    "failed units": "systemctl list-units --failed --no-legend 'keywall*'",
    "capabilities": "systemctl show --value --property=CapabilityBoundingSet keywalld",
    "files before": FILES,
    **{switch: f"keywall {switch}" for switch in SWITCHES},
    "files after": FILES,
    "reload": "systemctl reload keywalld && keywall status --json",
    "journal": "journalctl --sync; journalctl --no-pager",
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    root = tmp_path_factory.mktemp("installed")
    install = ["env", f"DESTDIR={root}", "cmake", "--install", arm64_build.build_all()]
    run(*install, check=True)
    assert not list(root.rglob("*.ko"))
    run(*install, "--component", "module", check=True)
    return {str(path.relative_to(root)): path for path in root.rglob("*") if path.is_file()}


@pytest.fixture(scope="module", params=CPUS)
def signer(request):
    return request.param


@pytest.fixture(scope="module")
def ran(installed, signer):
    kernel, sysroot = arm64_packages.kernel("6.12"), arm64_build.sysroot()
    machine = Arm64Machine(kernel, CPUS[signer], cpus=1, sysroot=sysroot, systemd=True)
    return machine.run(installed | sign.subjects(), STEPS, 1800)


def test_the_units_load_what_is_needed_and_a_service_is_signed(ran, signer):
    assert ran["start"].status == 0, ran["journal"].stdout
    (process,) = json.loads(ran["start"].stdout)["processes"]
    assert (process["backend"], process["uid"]) == (signer, 65534)
    assert (ran["failed units"].status, ran["failed units"].stdout) == (0, "")
    assert "arm64 has no hooks" in ran["journal"].stdout


def test_the_daemon_lacks_the_capabilities_that_only_x86_needs(ran):
    assert ran["capabilities"].stdout.split() == ["cap_dac_read_search", "cap_sys_ptrace"]


def test_doctor_asks_for_the_module_only_where_it_is_needed(ran, signer):
    is_needed = signer == "trap"
    assert ran["doctor before"].status == is_needed
    assert ("modprobe keywall" in ran["doctor before"].stdout) == is_needed
    assert ran["doctor"].status == 0
    assert re.search(rf"^ok +signing .*the {signer} back end", ran["doctor"].stdout, re.M)


def test_enable_and_disable_are_refused_before_any_write(ran):
    for switch in SWITCHES:
        assert (ran[switch].status, ran[switch].stdout) == (1, "")
        assert "needs x86-64" in ran[switch].stderr and "keywall run --" in ran[switch].stderr
    assert "signed.yaml" in ran["files before"].stdout
    assert ran["files after"] == ran["files before"]
    (policy,) = json.loads(ran["reload"].stdout)["policies"]
    assert (policy["name"], policy["audit_marker"]) == ("signed", False)
