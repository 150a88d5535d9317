# SPDX-License-Identifier: Apache-2.0
"""Debian's podman and containerd, each with its default seccomp profile."""

import json
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.e2e.tls.site import secret_line
from tests.guest.containers.engines import containerd, fetch_engines, install_engines
from tests.guest.containers.images import SUITES, archive_of, name_of
from tests.guest.containers.services import (
    NGINX,
    PARSE,
    PARSER,
    WEB,
    Web,
    assert_nginx_is_protected,
    assert_parser_is_confined,
    install,
    processes_in,
)
from tests.support import BUILD, run, wait_for

pytestmark = [
    pytest.mark.long,
    pytest.mark.machine(kernel="6.12", boot="engines"),
    pytest.mark.host_first(call=fetch_engines),
    pytest.mark.timeout(1200),
]


class Podman:
    def __init__(self, runtime):
        self.words = ("podman", "--cgroup-manager=cgroupfs", "--events-backend=none")
        self.words += ("--runtime", BUILD / "bin" / runtime)

    def load(self, suite):
        if run(*self.words, "image", "exists", name_of(suite)).returncode:
            run(*self.words, "load", "-i", archive_of(suite), check=True)

    def start(self, suite, policy, command, mounts, log, user="0"):
        options = [f"--volume={source}:{place}:ro" for place, source in mounts.items()]
        options += ["--network=host", "--log-driver=k8s-file", f"--log-opt=path={log}"]
        options += ["--annotation", f"keywall.policy={policy}", "--user", user]
        options += ["--ulimit=nofile=1024:1024", "--ulimit=nproc=1024:1024"]
        return run(*self.words, "run", "-d", "--name=one", *options, name_of(suite), *command)

    def name(self):
        return json.loads(run(*self.words, "inspect", "one", check=True).stdout)[0]["Id"][:12]

    def execute(self, *command):
        return run(*self.words, "exec", "one", *command)

    def remove(self):
        run(*self.words, "rm", "--force", "--time=0", "one")


class Containerd:
    def load(self, suite):
        run("ctr", "images", "import", archive_of(suite), check=True)

    def start(self, suite, policy, command, mounts, log, user="0"):
        options = [f"--mount=type=bind,src={s},dst={d},options=rbind:ro" for d, s in mounts.items()]
        options += ["--net-host", "--seccomp", f"--log-uri=file://{log}"]
        options += [f"--runc-binary={BUILD}/bin/keywall-runc"]
        options += ["--annotation", f"keywall.policy={policy}"]
        # This ctr has no option for the user, so Python changes it.
        drop = f"import os, sys; os.setgid({user}); os.setuid({user}); "
        drop += "os.execv('/usr/bin/python3', sys.argv[1:])"
        command = command if user == "0" else ("python3", "-c", drop, *command)
        return run("ctr", "run", "-d", *options, name_of(suite), "one", *command)

    def name(self):
        return "one"

    def execute(self, *command):
        return run("ctr", "tasks", "exec", "--exec-id=other", "one", *command)

    def remove(self):
        run("ctr", "tasks", "delete", "--force", "one")
        run("ctr", "containers", "delete", "one")


@pytest.fixture(scope="module")
def engines(module_daemon, tmp_path_factory):
    install_engines()
    install(module_daemon, web=WEB, parser=PARSER)
    with containerd(tmp_path_factory.mktemp("containerd")):
        yield


@contextmanager
def started(engine, *arguments, **options):
    try:
        yield engine.start(*arguments, **options)
    finally:
        engine.remove()


@pytest.mark.parametrize("suite", SUITES)
@pytest.mark.parametrize("kind", ["podman", "containerd"])
def test_an_unchanged_image_is_protected(engines, public_tmp, kind, suite):
    runtime = "keywall-crun" if suite == "trixie" else "keywall-runc"
    engine = Podman(runtime) if kind == "podman" else Containerd()
    engine.load(suite)
    web, log = Web(public_tmp), public_tmp / "log"
    with started(engine, suite, "web", NGINX, web.mounts, log) as result:
        assert result.returncode == 0, result.stderr
        web.await_service()
        assert_nginx_is_protected(engine.name())
        for process in processes_in(engine.name()):
            assert "Seccomp:\t2" in Path(f"/proc/{process['pid']}/status").read_text()
        shown = engine.execute("cat", "/etc/tls/tls.key").stdout
        assert "PRIVATE KEY" in shown and secret_line(web.key) not in shown

    with started(
        engine, suite, "parser", ("python3", "-c", PARSE), {}, log, user="65534"
    ) as result:
        assert result.returncode == 0, result.stderr
        wait_for(lambda: "parsed a" in log.read_text(), "Python")
        assert_parser_is_confined(engine.name())

    with started(engine, suite, "wob", NGINX, {}, log) as result:
        assert result.returncode != 0 and 'no policy named "wob"' in result.stderr
