# SPDX-License-Identifier: Apache-2.0
"""keywall-runc before Debian's runc and crun, with images of Debian 12 and 13."""

import json
import shutil
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.e2e.daemon import POLICY, STRAY_WRITE, ask
from tests.e2e.tls.site import secret_line, verify
from tests.guest.containers.bundle import Bundle
from tests.guest.containers.images import make_images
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
from tests.guest.containers.traces import traces
from tests.support import PYTHON, keywall, run, wait_for

pytestmark = [
    pytest.mark.machine(kernel="6.12", boot="containers"),
    pytest.mark.host_first(call=make_images),
]

SLEEP = ("/bin/busybox", "sleep", "1000")
DATABASE = {**PARSER, "jit": "inspect", "domains": {"db": {"protect": ["libsqlite3.so.0"]}}}
PAIRS = pytest.mark.parametrize(("suite", "runtime"), [("bookworm", "runc"), ("trixie", "crun")])

# The error of each: keyctl, three personalities, a call that is newer than the list, and statmount.
TRY_CALLS = """
import ctypes
libc = ctypes.CDLL(None, use_errno=True)
for call in (250, 99), (135, 8), (135, 4), (135, 0), (452, 0), (457, 0):
    print(ctypes.get_errno() if libc.syscall(*call, 0, 0, 0) < 0 else 0, end=" ")
"""


@pytest.fixture(scope="module")
def daemon(module_daemon):
    install(module_daemon, web=WEB, parser=PARSER, database=DATABASE)
    return module_daemon


@pytest.fixture
def bundle(daemon, public_tmp):
    with ExitStack() as stack:

        def make(name="one", *layers, web=None, **choices):
            made = stack.enter_context(Bundle(public_tmp / name, **choices).mounted(*layers))
            for place, source in web.mounts.items() if web else ():
                made.mount(place, source)
            return made

        yield make


@pytest.fixture
def web(public_tmp):
    return Web(public_tmp)


def reads(container, key, path="/etc/tls/tls.key"):
    return secret_line(key) in container.execute("/bin/busybox", "cat", path).stdout


def events_in(daemon, name):
    named = [one for one in daemon.events() if (one["container"] or {}).get("name") == name]
    return [(one["policy"], one["cause"]) for one in named]


@PAIRS
@pytest.mark.also_on("newest")
def test_nginx_serves_with_its_key_in_the_domain(bundle, web, write_policy, suite, runtime):
    nginx = bundle(web=web, suite=suite, runtime=runtime)
    nginx.start("", *NGINX)
    web.await_service()
    on_host = write_policy(f"version: 1\ndomains: {{tls: {{tls-keys: [{web.key}]}}}}")
    assert verify(on_host, nginx.state()["pid"])["copies"] and reads(nginx, web.key)
    nginx.delete()

    nginx.start("web", *NGINX)
    web.await_service()
    assert_nginx_is_protected("one")
    assert not reads(nginx, web.key)
    (key,) = ask("status", "web")["keys"]
    assert key["path"] == "/etc/tls/tls.key" and key["loaded_by"] and not key["exposed"]
    assert json.loads((nginx.directory / "config.json").read_text()) == nginx.config


@PAIRS
def test_python_has_its_parser_confined(bundle, suite, runtime):
    python = bundle(suite=suite, runtime=runtime)
    python.start("parser", "python3", "-c", PARSE, uid=65534)
    python.await_output("parsed a")
    assert_parser_is_confined("one")


def test_a_user_namespace_changes_nothing(bundle, web):
    nginx = bundle(web=web)
    nginx.shift_users("usr/sbin/nginx", "usr/lib/x86_64-linux-gnu/libssl.so.3")
    nginx.start("web", *NGINX)
    web.await_service()
    assert_nginx_is_protected("one")
    assert not reads(nginx, web.key)


def test_a_renewed_secret_is_closed_from_its_first_moment(bundle, web, daemon):
    nginx = bundle(web=web)
    nginx.start("web", *NGINX)
    web.await_service()
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        web.renew()
        assert not reads(nginx, web.key) and not web.serves_its_key()
        assert nginx.execute(*NGINX, "-s", "reload").returncode == 0
        web.await_service()
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    wait_for(lambda: len(processes_in("one")) == 2, "the old worker to end")
    assert_nginx_is_protected("one")


def test_exec_is_covered_and_events_name_the_container(bundle, daemon):
    plain, protected = bundle("plain"), bundle("stray")
    protected.config["annotations"] = {
        "io.kubernetes.cri.sandbox-name": 'po"d',
        "io.kubernetes.cri.sandbox-namespace": "shop",
    }
    plain.start("", *SLEEP)
    protected.start("database", *SLEEP)
    assert plain.execute("python3", "-c", STRAY_WRITE).returncode == 0
    assert protected.execute("python3", "-c", STRAY_WRITE).returncode == 128 + signal.SIGSEGV
    assert protected.call("exec", "stray", "python3", "-V").returncode == 0
    assert protected.execute("env", "-u", "LD_AUDIT", "python3", "-V").returncode == 127
    assert events_in(daemon, "stray") == [("database", "write"), ("database", "no-monitor")]
    assert 'in container shop/po"d/stray' in keywall("why", "database").stdout
    labels = 'cause="write",container="stray",pod="po\\"d",namespace="shop"} 1'
    assert labels in keywall("metrics").stdout


def test_a_container_without_the_annotation_is_untouched(bundle, daemon):
    plain = bundle()
    plain.start("", "python3", "-c", PARSE)
    daemon.install(POLICY, "host")
    try:
        assert run(PYTHON, "-V").returncode == 127
        shown = plain.execute("python3", "-c", "import os; print(*os.environ, *os.listdir('/run'))")
        assert shown.returncode == 0 and "LD_AUDIT" not in shown.stdout
        assert "keywall" not in shown.stdout
        listed = [one["pid"] for one in ask("status", "host")["unprotected"]]
        assert listed and plain.state()["pid"] not in listed
        plain.delete()
        assert plain.create("host", *SLEEP) == 1 and "is for the host" in plain.log.read_text()
    finally:
        (daemon.policies / "host.yaml").unlink()
        keywall("reload", check=True)


def test_a_container_cant_take_anothers_key_or_grant(bundle, web, daemon):
    owner, other = bundle("owner", web=web), bundle("other")
    other.mount("/loot", web.secret)
    other.start("web", *SLEEP)
    assert reads(other, web.key, "/loot/tls.key")
    owner.start("web", *SLEEP)
    assert not reads(other, web.key, "/loot/tls.key")
    grants = {one["container"]["name"]: one["grant"] for one in ask("status")["containers"]}
    assert grants["owner"] != grants["other"]
    seen = other.execute("/bin/busybox", "find", "/run/keywall", "!", "-type", "d").stdout
    assert grants["other"] in seen and grants["owner"] not in seen and ".sock" not in seen
    assert other.execute("/bin/busybox", "touch", "/run/keywall/grants/x").returncode == 1


def test_a_key_in_an_image_stays_open_to_its_other_containers(bundle, web, public_tmp):
    shutil.copytree(web.secret, public_tmp / "layer/etc/tls")
    protected, plain = (
        bundle("protected", public_tmp / "layer"),
        bundle("plain", public_tmp / "layer"),
    )
    protected.start("web", *SLEEP)
    plain.start("", *SLEEP)
    assert reads(plain, web.key) and not reads(protected, web.key)


def test_too_many_keys_cost_only_their_own_container(bundle, web, daemon):
    greedy = bundle("greedy", web=web)
    greedy.start("web", *SLEEP)
    for number in range(300):
        (web.secret / f"{number}.key").touch()
    daemon.kill()
    daemon.start()
    assert "more than the limit" in ask("status")["containers"][0]["errors"][0]
    assert not reads(greedy, web.key)
    bundle("other").start("web", *SLEEP)


def test_the_seccomp_profile_still_denies_what_it_did(bundle):
    container = bundle()
    assert run(PYTHON, "-c", TRY_CALLS).stdout == "95 0 0 0 14 14 "
    for policy in ("", "database"):
        container.start(policy, *SLEEP)
        errors = container.execute("python3", "-c", TRY_CALLS).stdout
        assert errors in ("1 0 1 0 1 1 ", "1 0 1 0 38 38 ")
        container.delete()


def as_musl(nginx):
    loader = b"/lib64/ld-linux-x86-64.so.2"
    musl = b"/lib/ld-musl-x86_64.so.1".ljust(len(loader), b"\0")
    nginx.write_bytes(nginx.read_bytes().replace(loader, musl))


def link(path, target):
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)


@pytest.mark.parametrize(
    ("policy", "spoil", "reason"),
    [
        ("wob", lambda nginx: None, 'no policy named "wob" is in force'),
        ("web", lambda nginx: shutil.copy("/bin/busybox", nginx), "is statically linked"),
        ("web", as_musl, "only glibc's ld.so can load the monitor"),
        ("web", lambda nginx: link(nginx, "/usr/bin/git"), "can't find /usr/sbin/nginx"),
        ("web", lambda nginx: link(nginx, "../" * 9 + "usr/bin/git"), "can't find /usr/sbin/nginx"),
        (
            "web",
            lambda nginx: link(nginx.parents[2] / "etc/tls/a.key", "/bin/busybox"),
            "another mount",
        ),
    ],
    ids=["unknown", "static", "musl", "absolute-link", "relative-link", "key-link"],
)
def test_what_cant_be_protected_doesnt_start(bundle, policy, spoil, reason):
    container = bundle()
    container.runtime += ["--log", container.directory / "log.json", "--log-format", "json"]
    spoil(container.root / "usr/sbin/nginx")
    assert container.create(policy, *SLEEP) == 1 and reason in container.log.read_text()
    assert reason in json.loads((container.directory / "log.json").read_text())["msg"]
    assert not container.state() and not list(Path("/run/keywall/containers").iterdir())


def test_run_is_refused_only_with_a_policy(bundle):
    container = bundle()
    assert container.create("", "/bin/busybox", "true", verb="run") == 0
    assert container.create("web", "/bin/busybox", "true", verb="run") == 1
    assert 'use "create" and "start"' in container.log.read_text()


def test_a_container_follows_a_reload_but_never_loses_its_policy(bundle, daemon):
    install(daemon, changing=DATABASE)
    python = bundle()
    python.start("changing", "python3", "-c", PARSE)
    python.await_output("parsed a")
    install(daemon, changing={**DATABASE, "mode": "audit"})
    assert processes_in("one")[0]["outdated"]
    assert python.execute("python3", "-c", STRAY_WRITE).returncode == 0

    install(daemon, changing=DATABASE)
    assert not processes_in("one")[0]["outdated"]
    (daemon.policies / "changing.yaml").unlink()
    assert "container one: keeps its old policy" in keywall("reload", check=True).stderr
    assert python.execute("python3", "-c", STRAY_WRITE).returncode == 128 + signal.SIGSEGV
    assert ask("status")["containers"][0]["errors"] and processes_in("one")[0]["outdated"]


def test_containers_outlive_the_daemon_and_leave_nothing_behind(bundle, web, daemon):
    staying, leaving = bundle("staying", web=web), bundle("leaving")
    staying.start("web", *NGINX)
    leaving.start("database", *SLEEP)
    web.await_service()
    daemon.kill()
    assert not reads(staying, web.key)
    assert leaving.execute("python3", "-c", STRAY_WRITE).returncode == 128 + signal.SIGSEGV
    (daemon.policies / "web.yaml").write_text("version: [")
    daemon.start()
    assert events_in(daemon, "leaving") == [("database", "write")]
    assert_nginx_is_protected("staying")
    assert not reads(staying, web.key)
    leaving.delete()
    leaving.start("web", *SLEEP)  # From the last good policies.
    install(daemon, web=WEB)

    assert all(traces(daemon)[name] for name in ("kw_containers", "kw_inner_set", "files"))
    staying.delete()
    leaving.delete()
    assert not any(traces(daemon).values()), traces(daemon)
