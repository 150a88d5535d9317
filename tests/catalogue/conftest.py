# SPDX-License-Identifier: Apache-2.0
import pytest

from tests.catalogue.driver import Service, catalogue_host
from tests.catalogue.entries import DRAFTED, SERVERS
from tests.tools.package import package


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    archives = package(1, tmp_path_factory.mktemp("packages"))
    wanted = [one for one in archives if one.name.startswith(("keywall_", "keywall-runtime_"))]
    with catalogue_host(wanted) as host:
        yield host


@pytest.fixture(scope="session")
def all_services(host):
    return {entry.name: Service(host, entry) for entry in [*SERVERS, *DRAFTED]}


@pytest.fixture
def start(host, all_services):
    """start(name) gives a service that serves with no policy. Afterwards all is as before."""
    started = []

    def start(name):
        started.append(all_services[name])
        started[-1].start()
        return started[-1]

    yield start
    for service in started:
        service.stop()
    host.sh("keywall disable --all; rm -rf /etc/keywall/policies.d/* /etc/keywall/disabled.d")
