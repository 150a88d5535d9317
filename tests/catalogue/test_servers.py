# SPDX-License-Identifier: Apache-2.0
"""Debian's servers, from their stock units: `discover`, `enable`, done."""

import pytest

from tests.catalogue.entries import DRAFTED, SERVERS, SNAKEOIL_KEY

pytestmark = [pytest.mark.catalogue, pytest.mark.timeout(2400)]

READY = "/usr/share/keywall/policies"
INSTALLED = "/etc/keywall/policies.d"
SHARING = ("apache2", "postgresql", "postfix", "dovecot")


def events_of(host, name):
    return [event for event in host.keywall("events")["events"] if event["policy"] == name]


def goes_through_its_life(host, service):
    name = service.entry.name
    earlier = events_of(host, name)
    assert any(unit["keys"] for unit in host.keywall(f"enable {name}")["units"])
    service.assert_protected()
    service.reload()
    service.assert_serves()
    service.renew()
    service.assert_protected()
    with service.connected():
        rows = [row for row in service.discovered() if row["key"]]
    assert rows and {(row["protected"], row["policy"]) for row in rows} == {(True, name)}
    events = [event for event in events_of(host, name) if event not in earlier]
    assert {event["detail"] for event in events} == set(service.entry.denied), events


@pytest.mark.parametrize("name", [entry.name for entry in SERVERS])
def test_a_ready_policy(host, start, name):
    service = start(name)
    with service.connected():
        rows = service.discovered()
        assert service.copies(f"{READY}/{name}.yaml") > 0
    assert (service.entry.key, False, name) in {
        (row["key"], row["protected"], row["policy"]) for row in rows
    }, rows
    goes_through_its_life(host, service)
    host.sh(f"cmp {READY}/{name}.yaml {INSTALLED}/{name}.yaml")


@pytest.mark.parametrize("name", [entry.name for entry in DRAFTED])
def test_a_drafted_policy(host, start, name):
    service = start(name)
    host.sh(f"keywall discover --draft {service.entry.unit} >{INSTALLED}/{name}.yaml")
    assert service.copies(name) > 0
    goes_through_its_life(host, service)


def test_sshd_is_said_not_to_be_covered(host):
    host.sh("systemctl start ssh")
    try:
        assert "tls-keys doesn't cover them" in host.sh("! keywall discover --draft ssh 2>&1")
        assert "Not covered: /usr/sbin/sshd" in host.sh("keywall discover")
    finally:
        host.sh("systemctl stop ssh")


def test_four_servers_share_debians_key(host, start):
    services = [start(name) for name in SHARING]

    def restart_the_others(name):
        for other in services:
            if other.entry.name != name:
                other.start()

    for service in services:
        name = service.entry.name
        warnings = "\n".join(host.keywall(f"enable {name}")["warnings"])
        assert f"group ssl-cert shares the key {SNAKEOIL_KEY}" in warnings or name == "dovecot"
        assert "holds the key" in warnings and "too, unprotected" in warnings
        restart_the_others(name)
        service.assert_protected()
        host.keywall(f"disable {name}")

    for name in SHARING:
        host.keywall(f"enable {name}")
    for service in services:
        service.assert_protected()


def test_enable_shows_its_plan_and_can_leave_the_restart(host, start):
    service = start("nginx")
    before = host.property("nginx", "InvocationID")
    plan = host.sh("keywall enable --dry-run nginx 2>&1")
    for line in (
        "Would install",
        "Would write /etc/systemd",
        "Would restart nginx",
        "shares the key",
    ):
        assert line in plan
    assert host.drop_ins() == [] and host.sh(f"ls {INSTALLED}") == ""

    (unit,) = host.keywall("enable --no-restart nginx")["units"]
    assert unit["restart_due"] and not unit["restarted"]
    assert host.property("nginx", "InvocationID") == before
    assert host.keywall("status")["unprotected"] and service.copies("nginx") > 0
    again = "enable --dry-run --no-restart nginx"
    assert host.keywall(again)["changed"] and not host.keywall("doctor", status=1)["ok"]
    service.start()
    service.assert_protected()
    assert not host.keywall(again)["changed"] and host.keywall("doctor")["ok"]
    host.sh(f"sed -i 's/session-keys: false/session-keys: true/' {INSTALLED}/nginx.yaml")
    assert host.keywall(again)["changed"]
    host.sh("nginx -t")

    service.stop()
    assert "is running" in host.keywall("enable nginx", status=1)["errors"][0]


def test_enable_fails_if_no_key_reaches_a_domain(host, start):
    service = start("postgresql")
    host.sh("systemctl start postgresql")
    domains = {"tls": {"tls-keys": [SNAKEOIL_KEY]}}
    match = {"units": ["postgresql.service"]}
    host.install_policy("wrapper", {"version": 1, "match": match, "domains": domains})
    outcome = host.keywall("enable wrapper", status=1)
    assert outcome["rolled_back"] and "no process runs in" in outcome["errors"][0]
    assert any("runs /usr/bin/true" in warning for warning in outcome["warnings"])
    service.assert_serves()

    host.sh("pg_conftool set ssl off; systemctl restart postgresql")
    try:
        outcome = host.keywall("enable postgresql", status=1)
        assert "loaded a listed key" in "\n".join(outcome["errors"])
        host.sh(f"systemctl is-active {service.entry.unit}")
    finally:
        host.sh("pg_conftool set ssl on; systemctl stop postgresql")
