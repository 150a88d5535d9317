# SPDX-License-Identifier: Apache-2.0
"""A server's whole life with Keywall, in a fresh Debian. Each test goes on from the one before."""

import json

import pytest

from tests.e2e.packaging.server import (
    APT,
    PROBE,
    UNITS,
    fresh_server,
    next_version,
    tls_policy,
    zlib_policy,
)
from tests.guest.harness import debian_root, kernels
from tests.guest.harness.machine import Machine

pytestmark = [pytest.mark.long, pytest.mark.timeout(1800)]

INSTALLED = ("keywall", "keywall-runtime", "libkeywall1", "libkeywall-dev", "keywall-dkms")


@pytest.fixture(scope="module")
def server(packages):
    root = debian_root.fetch("dkms", kernels.fetch(Machine().kernel).headers.name)
    with fresh_server(root, [packages[name] for name in INSTALLED]) as server:
        yield server


def test_installing_starts_the_daemon_and_enables_no_policy(server):
    server.install_policy("nginx", tls_policy("nginx"))
    server.sh(f"{APT} install keywall libkeywall-dev")
    status = server.keywall("status")
    assert status["hooks"] and status["policies"] == []
    assert "WARNING" not in server.sh("keywall status"), "the unit gets in the way of a trial"
    server.sh("systemctl restart nginx")
    server.assert_serving()
    assert server.keywall("verify nginx", status=1)["copies"] > 0
    server.sh("systemd-analyze security --threshold=30 keywalld.service")
    server.sh("setpriv --reuid=65534 keywall status")
    assert "only root" in server.sh("! setpriv --reuid=65534 keywall enable nginx 2>&1")


def test_enable_rolls_back_if_the_service_does_not_come_up(server):
    unreachable = {"min-level": "full", "unsafe": ["writable-code"]}
    server.install_policy("redis", {**tls_policy("redis"), **unreachable})
    outcome = server.keywall("enable redis", status=1)
    assert outcome["rolled_back"]
    assert any("asks for min-level: full" in line for line in outcome["errors"]), outcome
    assert server.drop_ins() == []
    server.sh("keywall reload; systemctl restart redis-server")
    server.assert_serving()


def test_enable_touches_no_service_for_a_bad_policy(server):
    before = server.property("redis-server", "InvocationID")
    server.install_policy("redis", {**tls_policy("redis"), "mode": "audti"})
    assert "redis.yaml:1:" in server.keywall("enable redis", status=1)["errors"][0]
    assert "no policy" in server.keywall("enable ../nginx", status=1)["errors"][0]
    assert "no policy" in server.keywall("disable ../nginx", status=1)["errors"][0]
    assert server.drop_ins() == []
    assert server.property("redis-server", "InvocationID") == before


def test_a_policy_goes_from_audit_to_enforcement(server):
    server.install_policy("redis", tls_policy("redis"))
    assert [unit["level"] for unit in server.keywall("enable --audit nginx")["units"]] == ["none"]
    server.assert_serving()
    for name, unit in UNITS.items():
        (outcome,) = server.keywall(f"enable {name}")["units"]
        assert (outcome["unit"], outcome["level"]) == (unit, "full" if name == "redis" else "basic")
    server.sh(f"systemd-analyze verify --man=no {' '.join(UNITS.values())}")
    server.assert_protected()


def test_a_program_is_enabled_in_each_instance_that_starts_it(server):
    server.sh(f"cp /usr/bin/sleep {PROBE}; {PROBE} 0")
    unit = f"[Service]\nExecStart={PROBE} infinity\nSystemCallFilter=~@pkey memfd_create"
    server.write("/etc/systemd/system/probe@.service", unit)
    server.sh("systemctl start probe@a probe@b")
    server.install_policy("probe", zlib_policy(programs=[PROBE]))
    units = server.keywall("enable probe")["units"]
    assert [(unit["unit"], len(unit["pids"])) for unit in units] == [
        ("probe@a.service", 1),
        ("probe@b.service", 1),
    ]
    assert not server.succeeds(f"{PROBE} 0")


def test_doctor_sees_a_drop_in_go_out_of_date(server):
    def drop_ins():
        report = json.loads(server.sh("keywall doctor --json || true"))
        (check,) = [check for check in report["checks"] if check["name"] == "drop-ins"]
        return check["state"], check["remedy"]

    assert drop_ins() == ("ok", "")
    server.write("/etc/systemd/system/probe@.service", f"[Service]\nExecStart={PROBE} infinity")
    assert drop_ins() == ("problem", "keywall enable probe")


def test_a_unit_that_had_failed_takes_the_policy_from_no_other(server):
    server.sh("mkdir /run/systemd/system/probe@c.service.d")
    server.write("/run/systemd/system/probe@c.service.d/fail.conf", "[Service]\nExecStartPre=false")
    server.sh("systemctl daemon-reload; ! systemctl start probe@c")
    outcome = server.keywall("enable probe")
    assert [len(unit["pids"]) for unit in outcome["units"]] == [1, 1]
    assert any("probe@c.service had failed" in note for note in outcome["notes"])
    server.sh("systemctl reset-failed probe@c")


def test_a_service_does_not_start_unprotected_for_want_of_its_policy(server):
    policy = "/etc/keywall/policies.d/probe.yaml"
    server.sh(f"mv {policy} {policy}.bak; keywall reload")
    assert not server.succeeds("systemctl start probe@d")
    server.sh(f"mv {policy}.bak {policy}; keywall reload; systemctl start probe@d")


def test_systemd_reloads_and_watches_the_daemon(server):
    server.sh("systemctl reload keywalld")
    entry = json.loads(server.sh("journalctl -u keywalld KEYWALL_POLICY=probe -n 1 -o json"))
    assert "probe" in entry["MESSAGE"]
    assert "policies in force: 3" in server.property("keywalld", "StatusText")
    assert server.property("keywalld", "NRestarts") == "0"

    server.sh("systemctl kill --kill-whom=main -s STOP keywalld; systemctl restart redis-server")
    server.sh("""
        until [ $(systemctl show --value -p NRestarts keywalld) = 1 ]; do sleep 5; done
        journalctl -u keywalld | grep -q 'Watchdog timeout'
        systemctl start keywalld
        """)
    server.assert_protected()


@pytest.mark.timeout(3600)
def test_dkms_builds_the_module_and_the_hardened_daemon_drives_it(server):
    server.sh(f"{APT} install keywall-dkms")
    assert server.sh("dkms status -k $(uname -r)").endswith(": installed")
    server.sh("[ -e /sys/module/keywall ]")
    server.install_policy("kernel", {"version": 1, "kernel": {"reserved-pkeys": "1-3"}})
    server.keywall("enable kernel")
    assert server.keywall("status")["kernel"]["policy"] == "kernel"


def test_services_start_after_the_daemon_at_boot(server):
    server.guest.reboot()
    assert server.sh("systemctl is-system-running --wait") == "running"
    ready = int(server.property("keywalld", "ActiveEnterTimestampMonotonic"))
    for unit in UNITS.values():
        assert int(server.property(unit, "InactiveExitTimestampMonotonic")) >= ready
    server.assert_protected()
    assert server.keywall("status")["kernel"]["policy"] == "kernel"


def test_an_upgrade_fails_no_request_and_leaves_no_gap(server, packages):
    for name in set(INSTALLED) - {"keywall-dkms"}:  # One emulated build of the module is enough.
        next_version(packages[name], server.repository)
    server.upgrade_under_traffic()
    assert server.sh("tail -c 4 /usr/lib/keywall/keywall-monitor.so") == "next"


def test_nginx_stays_protected_through_its_own_reinstall(server):
    master = server.property("nginx", "MainPID")
    server.sh(f"{APT} reinstall /run/job/repository/nginx_*.deb")
    server.sh(f"while [ -e /proc/{master} ]; do sleep 1; done")
    server.assert_protected()


def test_keywall_off_lets_the_services_start_unprotected(server):
    server.guest.reboot("keywall=off")
    assert server.sh("systemctl is-system-running --wait") == "running"
    server.assert_serving()
    assert not any(map(server.has_monitor, UNITS.values()))
    server.sh(f"{PROBE} 0; [ ! -e /sys/fs/bpf/keywall ]; [ ! -e /sys/module/keywall ]")
    assert "keywall=off" in server.keywall("enable nginx", status=1)["errors"][0]


def test_a_service_does_not_start_unprotected_for_want_of_the_daemon(server):
    server.guest.reboot("systemd.mask=keywalld.service")
    assert not server.succeeds("systemctl start nginx")
    server.sh("""
        rm /run/systemd/generator.early/keywalld.service
        mkdir /run/systemd/system-generators
        ln -s /dev/null /run/systemd/system-generators/systemd-debug-generator
        systemctl daemon-reload
        systemctl start nginx redis-server
        """)
    server.assert_protected()


def test_disable_works_with_the_daemon_down(server):
    server.sh("systemctl stop keywalld.socket keywalld.service")
    assert [unit["restarted"] for unit in server.keywall("disable redis")["units"]] == [True]
    assert server.property("keywalld", "ActiveState") == "inactive"
    server.assert_serving()
    assert not server.has_monitor("redis-server") and not server.succeeds(f"{PROBE} 0")

    server.sh("systemctl start keywalld; keywall reload; systemctl restart redis-server")
    assert server.levels("nginx") == {"basic", "full"}


def test_disable_works_beside_a_broken_policy(server):
    server.write("/etc/keywall/policies.d/broken.yaml", "version: [")
    server.keywall("disable probe")
    server.sh(f"{PROBE} 0")
    assert {policy["name"] for policy in server.keywall("status")["policies"]} == {
        "kernel",
        "nginx",
    }


def test_purging_leaves_nothing_behind_and_the_services_working(server):
    assert server.has_monitor("nginx")
    server.sh("chmod g+w /etc/keywall/policies.d")  # The daemon would refuse to reload.
    server.sh(f"{APT} purge {' '.join(INSTALLED)}")
    server.assert_serving()
    assert not any(map(server.has_monitor, UNITS.values()))
    server.sh("[ ! -e /sys/module/keywall ] || rmmod keywall")
    leftovers = "find / /run /sys/fs/bpf -xdev -iname '*keywall*' -not -path '/run/job/*'"
    assert server.sh(leftovers) == ""
    assert server.sh("find /etc/systemd/system -type d -empty") == ""
    assert not server.succeeds("pgrep keywall")

    server.guest.reboot()
    assert server.sh("systemctl is-system-running --wait") == "running"
    server.assert_serving()
