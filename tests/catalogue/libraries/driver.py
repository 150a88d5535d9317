# SPDX-License-Identifier: Apache-2.0
"""Runs an entry's command, natively or confined, and gives all that it did."""

import hashlib
import json
import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from tests.catalogue.libraries.samples import SAMPLES
from tests.support import KEYWALL, run


@dataclass(frozen=True)
class Outcome:
    status: int
    stderr: str
    stdout: bytes
    files: dict[str, str]  # Those that the command made, changed or removed.


def confining(folder, library, allow_syscalls=(), profile=None):
    """The words that run a command with the library confined, by the shipped profile or this."""
    folder.mkdir(mode=0o755)
    domain = {"confine": [library]}
    if allow_syscalls:
        domain["allow-syscalls"] = list(allow_syscalls)
    (folder / "policy.yaml").write_text(json.dumps({"version": 1, "domains": {"library": domain}}))
    if profile:
        (folder / "profiles.d").mkdir(mode=0o755)
        (folder / f"profiles.d/{library}.yaml").write_text(profile)
    return [str(KEYWALL), "run", "--policy", str(folder / "policy.yaml"), "--"]


def batches(entry, kind):
    """The good or the bad files, in a list for each run."""
    files = sorted((SAMPLES / entry.name / kind).iterdir())
    return [[file] for file in files] if "{file}" in entry.command else [files] if files else []


def _describe(path):
    if path.is_symlink():
        return f"link to {os.readlink(path)}"
    digest = hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""
    return f"{path.stat().st_mode:o} {digest}"


def _contents(folder):
    return {str(path.relative_to(folder)): _describe(path) for path in folder.rglob("*")}


def outcome_of(entry, files, folder, prefix=()):
    """Each run gets the folder afresh, so that paths and times are the same in all."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(SAMPLES / entry.name / "beside", folder)
    for file in files:
        shutil.copy2(file, folder)
    before = _contents(folder)

    names = shlex.join(file.name for file in files)
    script = entry.command.replace("{files}", names).replace("{file}", names)
    script = script if "$RUN" in script else f"exec $RUN {script}"
    variables = {"RUN": " ".join(prefix), "HERE": str(Path(__file__).parent), "HOME": str(folder)}
    variables |= {"PATH": "/usr/bin:/usr/sbin", "LANG": "C.UTF-8", "PYTHONHASHSEED": "0"}
    result = run("sh", "-c", script, cwd=folder, env=variables, text=False)

    after = _contents(folder)
    changed = {name for name in before | after if before.get(name) != after.get(name)}
    made = {name: after.get(name, "removed") for name in changed}
    return Outcome(result.returncode, result.stderr.decode("latin-1"), result.stdout, made)
