# SPDX-License-Identifier: Apache-2.0
"""A server that the first release protects is upgraded to this tree, under traffic."""

import shutil

import pytest

from tests.e2e.packaging import release
from tests.e2e.packaging.server import (
    APT,
    PROBE,
    UNITS,
    fresh_server,
    tls_policy,
    zlib_policy,
)
from tests.guest.harness import debian_root

pytestmark = [pytest.mark.long, pytest.mark.timeout(3600)]

INSTALLED = ("keywall", "keywall-runtime", "libkeywall1")


def test_an_upgrade_from_the_release_fails_no_request_and_leaves_no_gap(packages):
    old = release.packages()
    root = debian_root.fetch()
    with fresh_server(root, [old[name] for name in INSTALLED]) as server:
        server.redis_level = "basic"  # Under the drop-in that the release wrote.
        server.sh(f"{APT} install {' '.join(INSTALLED)}; cp /usr/bin/sleep {PROBE}")
        server.install_policy("probe", zlib_policy(programs=[PROBE]))
        for name in UNITS:
            server.install_policy(name, tls_policy(name))
            server.keywall(f"enable {name}")
        server.assert_protected()
        before = server.keywall("status")["version"]

        new = [packages[name] for name in INSTALLED]
        for archive in new:
            shutil.copy(archive, server.repository)
        root.copy_dependencies(new, server.repository)
        server.upgrade_under_traffic()
        assert server.keywall("status")["version"] == new[0].name.split("_")[1] != before

        # The old monitor meets the new hooks in new workers, and the old drop-in the new monitor.
        for action in ("reload nginx", f"restart {' '.join(UNITS.values())}"):
            server.sh(f"systemctl {action}; while pgrep -f 'shutting [d]own'; do sleep 1; done")
            server.assert_protected()
