# SPDX-License-Identifier: Apache-2.0
"""One run of a linter, and the memory of the runs that were clean."""

import hashlib
import subprocess
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tests.tools.paths import CACHE, ROOT


@cache
def _content_hash(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def fingerprint(command: Sequence[str], inputs: Iterable[Path]) -> str:
    """The same in every checkout that has the same files."""
    digest = hashlib.sha256("\0".join(command).replace(str(ROOT), "").encode())
    for content in sorted(map(_content_hash, inputs)):
        digest.update(content)
    return digest.hexdigest()


def complaints_of(command: Sequence[str]) -> str:
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, errors="replace")
    if result.returncode == 0:
        return ""
    return result.stdout + result.stderr or f"exit status {result.returncode}"


@dataclass(frozen=True)
class Check:
    title: str
    command: Sequence[str]
    inputs: Sequence[Path] = ()  # all that the result depends on; with none, it always runs
    judge: Callable[[Sequence[str]], str] = complaints_of

    def complaints(self) -> str:
        if not self.inputs:
            return self.judge(self.command)
        clean = CACHE / "lint" / fingerprint(self.command, self.inputs)
        if clean.exists():
            return ""
        found = self.judge(self.command)
        if not found:
            clean.parent.mkdir(parents=True, exist_ok=True)
            clean.touch()
        return found
