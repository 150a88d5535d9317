# SPDX-License-Identifier: Apache-2.0
"""A container that is run by keywall-runc alone, as an engine would run it."""

import ctypes
import json
import os
import subprocess
from contextlib import ExitStack, contextmanager

from tests.guest.containers.images import root_of
from tests.support import BUILD, run, wait_for
from tests.tools.paths import DEBIAN

CAPABILITIES = ["CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_KILL", "CAP_SETGID", "CAP_SETUID"]
SHIFT = 100000
# The last three are the monitor's.
DENIED = {"keyctl", "personality", "ptrace", "unshare", "memfd_create", "mseal", "pkey_alloc"}


def allow_list():
    """As the engines' own: all but a few calls, and one of those with some arguments."""
    name = ctypes.CDLL("libseccomp.so.2").seccomp_syscall_resolve_num_arch
    name.restype = ctypes.c_char_p
    names = {text.decode() for number in range(451) if (text := name(0, number))}
    rules = [{"names": sorted(names - DENIED), "action": "SCMP_ACT_ALLOW"}]
    for value in (0, 8, 0xFFFFFFFF):
        condition = {"index": 0, "op": "SCMP_CMP_EQ", "value": value}
        rules.append({"names": ["personality"], "action": "SCMP_ACT_ALLOW", "args": [condition]})
    return {"defaultAction": "SCMP_ACT_ERRNO", "syscalls": rules}


class Bundle:
    def __init__(self, directory, suite=DEBIAN, runtime="runc"):
        self.directory, self.name, self.image = directory, directory.name, root_of(suite)
        self.runtime = [BUILD / f"bin/keywall-{runtime}"]
        self.root, self.log = directory / "rootfs", directory / "output"
        self.capabilities = CAPABILITIES
        self.config = {
            "ociVersion": "1.0.2",
            "root": {"path": "rootfs"},
            "annotations": {},
            "mounts": [
                {"destination": "/proc", "type": "proc", "source": "proc"},
                {"destination": "/dev", "type": "tmpfs", "source": "tmpfs"},
                {"destination": "/dev/pts", "type": "devpts", "source": "devpts"},
                {"destination": "/tmp", "type": "tmpfs", "source": "tmpfs"},
            ],
            "linux": {
                "cgroupsPath": f"/containers/{self.name}",
                "namespaces": [{"type": kind} for kind in ("pid", "mount", "ipc", "cgroup")],
                "seccomp": allow_list(),
            },
        }
        self.mount("/bin/busybox", "/bin/busybox")

    @contextmanager
    def mounted(self, *more_layers):
        """Its root is an overlay on the image."""
        scratch = self.directory / "scratch"
        layers = ":".join(map(str, (*more_layers, self.image)))
        overlay = f"lowerdir={layers},upperdir={scratch}/upper,workdir={scratch}/work"
        with ExitStack() as undo:
            for place, kind, options in ((scratch, "tmpfs", "rw"), (self.root, "overlay", overlay)):
                place.mkdir(parents=True)
                run("mount", "-t", kind, "-o", options, kind, place, check=True)
                undo.callback(run, "umount", place, check=True)
                for name in ("upper", "work") if place == scratch else ():
                    (scratch / name).mkdir()
            undo.callback(self.delete)
            yield self

    def mount(self, place, source):
        bind = {"type": "bind", "options": ["bind", "ro"]}
        self.config["mounts"].append({"destination": place, "source": str(source), **bind})

    def shift_users(self, *files):
        """Gives it a user namespace, whose root owns the files."""
        ids = [{"containerID": 0, "hostID": SHIFT, "size": 65536}]
        self.config["linux"] |= {"uidMappings": ids, "gidMappings": ids}
        self.config["linux"]["namespaces"].append({"type": "user"})
        for name in (".", "bin", "etc", "run", *files):
            os.chown(self.root / name, SHIFT, SHIFT)

    def process(self, command, uid=0):
        return {
            "args": list(command),
            "cwd": "/",
            "env": ["PATH=/usr/sbin:/usr/bin:/bin"],
            "user": {"uid": uid, "gid": uid},
            "capabilities": dict.fromkeys(
                ("bounding", "effective", "permitted"), self.capabilities
            ),
        }

    def call(self, *words, **options):
        return run(*self.runtime, *words, **options)

    def create(self, policy, *command, uid=0, verb="create"):
        """Returns the runtime's exit status."""
        self.config["process"] = self.process(command, uid)
        self.config["annotations"] |= {"keywall.policy": policy}
        (self.directory / "config.json").write_text(json.dumps(self.config))
        with self.log.open("w") as log:
            words = (verb, "--bundle", self.directory, self.name)
            return self.call(*words, stdout=log, stderr=subprocess.STDOUT).returncode

    def start(self, policy, *command, uid=0):
        assert self.create(policy, *command, uid=uid) == 0, self.log.read_text()
        self.call("start", self.name, check=True)

    def state(self):
        return json.loads(self.call("state", self.name).stdout or "{}")

    def await_output(self, text):
        wait_for(lambda: text in self.log.read_text() or self.state()["status"] == "stopped", text)
        assert text in self.log.read_text()

    def execute(self, *command, uid=0):
        file = self.directory / "process.json"
        file.write_text(json.dumps(self.process(command, uid)))
        return self.call("exec", "--process", file, self.name, errors="replace")

    def delete(self):
        self.call("delete", "--force", self.name)
