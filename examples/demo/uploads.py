# SPDX-License-Identifier: Apache-2.0
"""A service whose decoder has an overflow and an over-read, without Keywall and with it."""

import shutil
import signal
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import Popen

from stage import ROOT, expect, heading, show, start

BUILT = ROOT / "build/testbin"
POLICY = f"""version: 1
domains:
  decoder:
    confine: [{BUILT}/libpicture.so]
    reads: lent
    on-violation: fail
"""
UPLOADS = {"good": b"R\x05\x00#", "over-read": b"L\x20\x01?", "overflow": b"R\xff\xff!"}


@contextmanager
def service(folder: Path, *run: str) -> Iterator[Popen[str]]:
    (folder / "socket").unlink(missing_ok=True)
    with start(*run, str(BUILT / "upload-service"), str(folder / "socket")) as process:
        assert process.stdout is not None
        print("it is process", process.stdout.readline(), end="", flush=True)
        yield process


def upload(folder: Path, name: str) -> bytes:
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as client:
        client.connect(str(folder / "socket"))
        client.send(UPLOADS[name])
        reply = client.recv(2048).replace(b"\0", b"")
    print(f"upload {name}: {reply!r}", flush=True)
    return reply


def hijacked_parser() -> None:
    if " ospke" not in Path("/proc/cpuinfo").read_text():
        heading("A confined decoder needs protection keys, which this CPU lacks")
        print("./dev demo --guest shows it on an emulated one.")
        return
    with tempfile.TemporaryDirectory(prefix="keywall-demo-") as name:
        folder = Path(name)
        heading("A service with a faulty decoder, without Keywall")
        with service(folder) as process:
            expect(b"token-" in upload(folder, "over-read"), "one upload got the service's token")
            upload(folder, "overflow")
            expect(process.wait() == -signal.SIGSEGV, "another crashed it")

        heading("The same service, with its decoder confined")
        (folder / "profiles.d").mkdir(mode=0o755)
        shutil.copy(ROOT / "examples/uploads/profiles.d/libpicture.so.yaml", folder / "profiles.d")
        (folder / "policy.yaml").write_text(POLICY)
        show("cat", f"{folder}/policy.yaml")
        with service(
            folder, "keywall", "run", "--policy", f"{folder}/policy.yaml", "--"
        ) as process:
            expect(upload(folder, "over-read") == b"no", "the over-read got an error")
            expect(upload(folder, "overflow") == b"no", "so did the overflow")
            expect(upload(folder, "good") == b"ok#####", "the same process served the next upload")
        expect(process.returncode == 0, "it ended when it was asked to")
