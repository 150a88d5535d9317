# SPDX-License-Identifier: Apache-2.0
"""With every guard in force, ordinary programs don't notice."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.e2e.tls.site import free_port
from tests.support import KEYWALL, PYTHON, ROOT, background, run, wait_for

pytestmark = pytest.mark.machine(kernel="6.12")

RUN = (KEYWALL, "run", "--")
NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
# Each is listed in docs/security.md.
REFUSED = {"test_mmap": {"test_access_parameter"}}


def protect(daemon, program, library):
    policy = {"version": 1, "backend": "pku", "match": {"programs": [str(program)]}}
    daemon.install(json.dumps({**policy, "domains": {"library": {"protect": [library]}}}))


def test_redis_serves_and_saves_in_the_background(module_daemon, public_tmp):
    public_tmp.chmod(0o777)
    protect(module_daemon, "/usr/bin/redis-server", "liblzma.so.5")
    socket = public_tmp / "socket"
    redis = ("/usr/bin/redis-server", "--port", 0, "--unixsocket", socket, "--dir", public_tmp)

    def ask(*words):
        return run("redis-cli", "-s", socket, *words).stdout

    with background(*NOBODY, *RUN, *redis, stdout=subprocess.DEVNULL, cwd="/") as server:
        wait_for(lambda: ask("ping") == "PONG\n" or server.poll() is not None, "redis")
        assert [process["pid"] for process in module_daemon.processes()] == [server.pid]
        assert ask("set", "colour", "heliotrope") == "OK\n"
        assert "started" in ask("bgsave")
        wait_for(lambda: "rdb_bgsave_in_progress:0" in ask("info", "persistence"), "the save")
        assert "rdb_last_bgsave_status:ok" in ask("info", "persistence")
        assert ask("get", "colour") == "heliotrope\n"
        ask("shutdown", "nosave")
        assert server.wait() == 0
    assert b"heliotrope" in (public_tmp / "dump.rdb").read_bytes()
    assert module_daemon.events() == []


@pytest.fixture
def visitor():
    """An account that may use sudo. sshd turns a locked one away, so "*" stands for a password."""
    rule = Path("/etc/sudoers.d/visitor")
    run("useradd", "--no-log-init", "-d", "/", "-s", "/bin/sh", "-p", "*", "visitor", check=True)
    rule.write_text("Defaults !fqdn\nvisitor ALL=(root) NOPASSWD: /usr/bin/id\n")
    yield "visitor"
    rule.unlink()


@pytest.mark.timeout(600)
def test_sshd_accepts_a_login_in_which_sudo_gdb_and_a_static_binary_work(
    module_daemon, public_tmp, visitor
):
    policy = "sshd-session" if Path("/usr/lib/openssh/sshd-auth").exists() else "sshd"
    module_daemon.install((ROOT / f"policies/{policy}.yaml").read_text())
    for name in ("host", "user"):
        run("ssh-keygen", "-qt", "ed25519", "-N", "", "-f", public_tmp / name, check=True)
    Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
    port, log = free_port(), public_tmp / "log"
    settings = [f"AuthorizedKeysFile={public_tmp}/user.pub", "StrictModes=no", "PidFile=none"]
    settings += [f"ListenAddress=127.0.0.1:{port}", f"HostKey={public_tmp}/host"]
    server = ["/usr/sbin/sshd", "-Def", "/dev/null", *(f"-o{line}" for line in settings)]
    client = ["ssh", "-F", "none", "-i", public_tmp / "user", "-p", port, "-oBatchMode=yes"]
    client += ["-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null"]
    client += ["-oKexAlgorithms=curve25519-sha256", f"{visitor}@127.0.0.1"]
    script = """
        echo $PPID; read go
        sudo -n id -un
        /bin/busybox echo static
        gdb -nx -batch --readnever -ex run --args /bin/echo traced 2>&1
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with log.open("w") as errors, background(*RUN, *server, stderr=errors) as sshd:
        wait_for(lambda: "listening" in log.read_text() or sshd.poll() is not None)
        with background(*client, script, **pipes) as session:
            # The shell's parent is the sshd that serves this connection.
            parent = session.stdout.readline()
            assert parent, log.read_text()
            (serving,) = [p for p in module_daemon.processes() if p["pid"] == int(parent)]
            output = session.communicate("\n")[0]
    assert [domain["name"] for domain in serving["domains"]] == ["unused"]
    assert re.search(r"(?s)^root\nstatic\n.*traced\n.*exited normally", output), output
    assert module_daemon.events() == []


@pytest.mark.long
@pytest.mark.timeout(3000)
@pytest.mark.parametrize(
    "suite",
    [
        *("test_signal", "test_threading", "test_mmap"),
        pytest.param("test_subprocess", marks=pytest.mark.machine(boot="subprocess")),
    ],
)
def test_cpython_suites_give_the_same_results(module_daemon, public_tmp, suite):
    public_tmp.chmod(0o777)
    protect(module_daemon, shutil.copy(PYTHON, public_tmp / "python3"), "libz.so.1")

    def verdicts(*python):
        command = (*NOBODY, *python, "-m", "unittest", "-v", f"test.{suite}")
        report = run(*command, cwd=public_tmp, errors="replace").stderr
        tally = re.search(r"(?m)^Ran (\d+) tests", report)
        assert tally, report[-3000:]
        # Some tests give up on a slow clock, which a guest has with or without Keywall.
        reasons = re.findall(r"\.\.\. skipped (.*)", report)
        skipped = [text for text in reasons if not re.search("too slow|resolution", text)]
        failed = set(re.findall(r"(?m)^(?:ERROR|FAIL): (\w+)", report))
        return int(tally[1]), skipped, failed, report

    *counts, failed, _ = verdicts(PYTHON)
    *counts_protected, failed_protected, report = verdicts(*RUN, public_tmp / "python3")
    assert counts[0] > 30
    assert counts_protected == counts
    assert failed_protected - failed == REFUSED.get(suite, set()), report[report.find("=====") :]
