# SPDX-License-Identifier: Apache-2.0
"""What `status` and the metrics say of keys, and the alerts that follow from that."""

import re

import pytest

from tests.e2e.daemon import ask, idle_daemon
from tests.e2e.tls.site import NGINX
from tests.support import KEYWALL, ROOT, keywall, run

ALERTS = ROOT / "packaging/prometheus"


@pytest.fixture
def daemon(public_tmp, monkeypatch):
    yield from idle_daemon(public_tmp, monkeypatch)


def test_status_shows_which_processes_have_loaded_each_key(daemon, site):
    used, _ = site.add("site", "p256")
    unused = used.with_name("unused.key")
    unused.write_text(used.read_text())
    daemon.policy.write_text(site.policy_text(match={"programs": [NGINX]}))
    daemon.start()
    idle = 'keywall_policy_protects_nothing{policy="billing"}'
    assert f"{idle} 1\n" in keywall("metrics", check=True).stdout
    with site.started([KEYWALL, "run", "--", *site.configure()]):
        loaded = {key["path"]: sorted(key["loaded_by"]) for key in ask("status")["keys"]}
        assert loaded == {str(used): sorted(site.processes()), str(unused): []}
        assert "unknown, with no hooks" in keywall("status", check=True).stdout
        metrics = keywall("metrics", check=True).stdout
    assert f"{idle} 0\n" in metrics and 'keywall_keys_loaded{policy="billing"} 1\n' in metrics

    for name in set(re.findall(r"keywall_\w+", (ALERTS / "alerts.yaml").read_text())):
        assert f"# TYPE {name} " in metrics
    run("promtool", "check", "metrics", input=metrics, check=True)


def test_each_alert_fires_when_it_should_and_not_before():
    run("promtool", "check", "rules", "--lint-fatal", ALERTS / "alerts.yaml", check=True)
    run("promtool", "test", "rules", ROOT / "tests/e2e/keys/alerts_test.yaml", check=True)
