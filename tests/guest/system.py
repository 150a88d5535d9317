# SPDX-License-Identifier: Apache-2.0
"""The system daemon and its hooks, as the guest's tests use them."""

import json
import shutil
import subprocess
import tempfile
import textwrap
from contextlib import contextmanager
from pathlib import Path

from tests.support import KEYWALLD, MONITOR, inside_guest, keywall, run, wait_for

PINS = Path("/sys/fs/bpf/keywall")


def attached_hooks():
    """How many copies of the hooks the kernel holds."""
    return run("bpftool", "prog", "show", check=True).stdout.count("name kw_match ")


def remove_pins():
    """With no daemon running, this detaches the hooks. The kernel does that a little later."""
    shutil.rmtree(PINS, ignore_errors=True)
    wait_for(lambda: not attached_hooks(), "the hooks to go")


@contextmanager
def covered(path, contents):
    """One of the kernel's files reads as the given bytes."""
    with tempfile.NamedTemporaryFile() as cover:
        Path(cover.name).write_bytes(contents)
        run("mount", "--bind", cover.name, path, check=True)
        try:
            yield
        finally:
            run("umount", path, check=True)


@contextmanager
def unit(name):
    """Gives the words that run a command as a unit would: in its cgroup, with the monitor."""
    group = Path("/sys/fs/cgroup") / name
    group.mkdir()
    try:
        script = f'echo $$ >{group}/cgroup.procs && LD_AUDIT={MONITOR} exec "$@"'
        yield ("/bin/sh", "-c", script, "sh")
    finally:
        wait_for(lambda: not (group / "cgroup.procs").read_text(), "the unit to empty")
        group.rmdir()


class SystemDaemon:
    """keywalld, with its hooks, on a directory of policies."""

    def __init__(self, directory):
        self.policies = directory / "policies.d"
        self.policies.mkdir()
        self.log = directory / "keywalld.log"
        self.process = None

    def start(self):
        assert inside_guest(), "the hooks are loaded only in the guest"
        with self.log.open("w") as log:
            self.process = subprocess.Popen([KEYWALLD, "--policies", self.policies], stderr=log)
        wait_for(lambda: self._is_ready() or self.process.poll() is not None, "keywalld")
        assert self._is_ready(), self.log.read_text()

    def _is_ready(self):
        return ": ready;" in self.log.read_text()

    def kill(self):
        """SIGKILL. The hooks stay."""
        if self.process:
            self.process.kill()
            self.process.wait()

    def install(self, text, name="policy"):
        """Adds or replaces a policy, and puts it in force."""
        (self.policies / f"{name}.yaml").write_text(textwrap.dedent(text))
        keywall("reload", check=True)

    def events(self):
        return json.loads(keywall("events", "--json", check=True).stdout)["events"]

    def processes(self):
        return json.loads(keywall("domains", "--json", check=True).stdout)["processes"]


@contextmanager
def running_daemon():
    """Its policies lie in a folder that any user can enter."""
    with tempfile.TemporaryDirectory(prefix="kw-", dir="/tmp") as name:
        Path(name).chmod(0o755)
        daemon = SystemDaemon(Path(name))
        try:
            daemon.start()
            yield daemon
        finally:
            daemon.kill()
            remove_pins()
            shutil.rmtree("/run/keywall", ignore_errors=True)
