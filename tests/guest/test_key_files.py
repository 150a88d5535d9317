# SPDX-License-Identifier: Apache-2.0
"""Who can read a listed key's real file under the hooks, and what is said of those who do."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.e2e.daemon import ask
from tests.e2e.tls.site import Site, secret_line
from tests.guest.system import unit
from tests.support import KEYWALL, MONITOR, TESTBIN, background, keywall, run, wait_for

pytestmark = pytest.mark.machine(kernel="6.12")

SERVICE, OTHER, GROUP = 61001, 61002, 61003
STATIC_CAT = ("/bin/busybox", "cat")


def as_user(uid):
    return ("setpriv", f"--reuid={uid}", f"--regid={uid}", f"--groups={GROUP}")


def reads(key, *prefix):
    return secret_line(key) in run(*prefix, *STATIC_CAT, key).stdout


class Service(Site):
    """Its program is a shell, and its policy has the name of its folder."""

    def __init__(self, directory, daemon):
        super().__init__(directory)
        self.daemon, self.name = daemon, directory.name
        self.shell = shutil.copy("/bin/sh", directory)
        self.key, _ = self.add("site", "p256")
        self.launch = (KEYWALL, "run", "--", self.shell, "-c", '"$@"; exit', "-")

    def install(self, units=(), **keys):
        match = {"programs": [self.shell], **({"units": units} if units else {})}
        self.daemon.install(self.policy_text(match=match, **keys), self.name)
        self.policy = self.daemon.policies / f"{self.name}.yaml"

    def events(self):
        events = [event for event in self.daemon.events() if event["policy"] == self.name]
        return [(event["outcome"], event["cause"]) for event in events]

    def status(self):
        (key,) = ask("status", self.name)["keys"]
        return key

    @contextmanager
    def running(self, *prefix, first=":"):
        script = (self.shell, "-c", f"{first}; echo; read -r line")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with background(*prefix, *script, **pipes) as process:
            assert process.stdout.readline() == "\n"
            yield process

    def level(self, *prefix):
        with self.running(*prefix) as shell:
            (process,) = ask("domains", shell.pid)["processes"]
        (domain,) = process["domains"]
        return domain["level"], [guards["cause"] for guards in domain["open_guards"]]


@pytest.fixture
def service(module_daemon, public_tmp):
    service = Service(public_tmp, module_daemon)
    yield service
    service.policy.unlink(missing_ok=True)


def test_a_read_by_another_user_is_denied_with_an_event_that_why_explains(service):
    service.key.chmod(0o644)
    link = service.directory / "link"
    os.link(service.key, link)
    assert reads(service.key, *as_user(OTHER)) and reads(link, *as_user(OTHER))
    service.install()
    assert not reads(service.key, *as_user(OTHER)) and not reads(link, *as_user(OTHER))
    assert service.events() == [("denial", "private-file")] * 2
    why = ask("why", service.name)
    assert why["rule"]["key"] == "domains.tls.tls-keys" and "another service" in why["remedies"][0]


def test_a_shared_key_stays_open_to_the_groups_other_services_alone(service):
    os.chown(service.key, 0, GROUP)
    service.key.chmod(0o640)
    service.install()
    assert reads(service.key, *as_user(SERVICE)) and reads(service.key, *as_user(OTHER))
    assert not reads(service.key, *as_user(SERVICE), *service.launch)
    run(*as_user(SERVICE), *service.launch, "cat", service.key, check=True)
    assert not reads(service.key, *as_user(SERVICE)) and reads(service.key, *as_user(OTHER))
    readers = {(reader["uid"], reader["in_service"]) for reader in service.status()["read_by"]}
    assert (OTHER, False) in readers and not service.status()["exposed"]


def test_a_users_link_closes_no_file_of_anothers(service):
    public, link = service.directory / "public", service.key.with_name("link.key")
    public.write_text(service.key.read_text())
    public.chmod(0o644)
    link.symlink_to(public)
    os.lchown(link, SERVICE, SERVICE)
    service.install()
    assert reads(public, *as_user(OTHER))
    link.unlink()
    link.symlink_to(public)
    wait_for(lambda: not reads(public, *as_user(OTHER)), "root's link to be followed")


def test_a_helper_gets_a_stub_in_any_instance_of_a_template(service):
    service.install(units=["site@.service"])
    with unit("site@a.service") as in_unit:
        text = run(*in_unit, "env", "-i", "cat", service.key, check=True).stdout
    assert "BEGIN PRIVATE KEY" in text and secret_line(service.key) not in text
    with unit("other@a.service") as in_unit:
        assert secret_line(service.key) in run(*in_unit, "cat", service.key, check=True).stdout
    assert service.events() == []


@pytest.mark.parametrize(("reader", "children"), [("busybox cat", "helpers"), ("cat", "release")])
def test_a_read_by_the_service_as_root_is_reported_everywhere(service, reader, children):
    def reports():
        checks = json.loads(keywall("doctor", "--json").stdout)["checks"]
        metric = f'keywall_keys_exposed{{policy="{service.name}"}} 1'
        return {
            "status": service.status()["exposed"],
            "text": "EXPOSED" in keywall("status").stdout,
            "doctor": {check["name"]: check["state"] for check in checks}["keys"] == "problem",
            "verify": keywall("verify", service.policy).returncode != 0,
            "metric": metric in keywall("metrics").stdout,
        }

    service.install(children=children)
    with service.running(KEYWALL, "run", "--", first=f"{reader} {service.key} >/dev/null"):
        assert all(reports().values()), reports()
    assert service.events() == [("exposure", "exposed-key")]
    assert "read the real file" in ask("why", service.name)["explanation"]
    with service.running(KEYWALL, "run", "--"):
        assert reads(service.key) and not any(reports().values()), reports()


def test_a_renewed_key_is_covered_with_no_reload(service):
    service.install()
    for number in (1, 2):
        service.issue("renewed", "p256", number)
        file = service.hosts["renewed"][1].resolve()
        file.chmod(0o644)
        wait_for(lambda file=file: not reads(file, *as_user(OTHER)), "the key to be closed")
    unlisted = shutil.copy(file, service.directory / "unlisted")
    assert reads(unlisted, *as_user(OTHER))


def test_a_key_on_an_overlay_is_closed_in_its_layer_too(service):
    top = service.directory
    lower = service.key.parent.rename(top / "lower") / service.key.name
    lower.chmod(0o644)
    for name in ("keys", "empty"):
        (top / name).mkdir()
    run("mount", "-t", "overlay", "-o", "lowerdir=lower:empty", "o", "keys", cwd=top, check=True)
    try:
        assert reads(lower, *as_user(OTHER))
        service.install()
        assert not reads(lower, *as_user(OTHER)) and not reads(service.key, *as_user(OTHER))
        assert "BEGIN PRIVATE KEY" in run(*service.launch, "cat", service.key, check=True).stdout
    finally:
        run("umount", top / "keys", check=True)


def test_a_start_from_a_shell_fails_with_a_line_that_names_keywall(service):
    run(service.shell, "-c", ":", check=True)
    service.install()
    result = run(service.shell, "-c", ":")
    assert result.returncode and 'start it by "keywall run"' in result.stderr


def test_a_filter_is_trusted_only_if_it_is_roots(service):
    service.install()
    start, filtered = ("env", f"LD_AUDIT={MONITOR}"), TESTBIN / "deny-write-execute"
    assert service.level(filtered, *as_user(SERVICE), *start) == ("full", [])
    user = (*as_user(SERVICE), "--no-new-privs")
    assert service.level(*user, filtered, *start) == ("basic", ["filter"])
