# SPDX-License-Identifier: Apache-2.0
"""A command that runs on the host and leaves its output in a directory as it goes."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

POLL_SECONDS = 0.05


class Job:
    """Owns a process group and a directory; both are gone after the `with` block."""

    def __init__(self) -> None:
        self._temporary = tempfile.TemporaryDirectory(prefix="keywall-job-")
        self.directory = Path(self._temporary.name)
        self._process: subprocess.Popen[bytes] | None = None
        self._offsets: dict[str, int] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._temporary.cleanup()

    @property
    def directory_inside(self) -> Path:
        """The job's directory as the command sees it."""
        return self.directory

    def start(self, command: Sequence[str], cwd: Path, environment: dict[str, str]) -> None:
        self._spawn(command, cwd, environment, "stdout", "stderr")

    def _spawn(
        self, command: Sequence[str], cwd: Path, environment: dict[str, str], out: str, err: str
    ) -> None:
        with open(self.directory / out, "ab") as stdout, open(self.directory / err, "ab") as stderr:
            self._process = subprocess.Popen(
                # The job ends with its starter, even if that is killed.
                ["setpriv", "--pdeathsig", "KILL", *command],
                cwd=cwd,
                env={**os.environ, **environment},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )

    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def wait(self) -> int | None:
        while self.running():
            time.sleep(POLL_SECONDS)
        return self.status()

    def status(self) -> int | None:
        """The command's exit status, or None if it has given none."""
        return self._process.poll() if self._process else None

    def read(self, name: str, whole_lines: bool = False) -> bytes:
        """What a file in the job's directory has gained since the last call."""
        offset = self._offsets.get(name, 0)
        try:
            with open(self.directory / name, "rb") as file:
                file.seek(offset)
                data = file.read()
        except FileNotFoundError:
            return b""
        if whole_lines:
            data = data[: data.rfind(b"\n") + 1]
        self._offsets[name] = offset + len(data)
        return data

    def last_words(self) -> str:
        """The end of each output that hasn't been read, to explain a failure."""
        parts = []
        for name in ("stdout", "stderr", "qemu", "console"):
            if lines := self.read(name).decode(errors="replace").splitlines():
                parts += [f"--- {name}", *lines[-80:]]
        return "\n".join(parts)
