# SPDX-License-Identifier: Apache-2.0
"""What the demo's acts share: running a command in view, and checking what it did."""

import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
ENVIRONMENT = {**os.environ, "PATH": f"{ROOT / 'build/bin'}:{os.environ['PATH']}"}

Result = subprocess.CompletedProcess[str]


def heading(text: str) -> None:
    print(f"\n== {text}", flush=True)


def announce(command: list[str]) -> None:
    print(f"\n$ {shlex.join(command)}", flush=True)


def show(*command: str, quiet: bool = False, **variables: str) -> Result:
    """Runs a command in the demo's folder, and prints it with its output and how it ended."""
    result = subprocess.run(
        command,
        cwd=HERE,
        env={**ENVIRONMENT, **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if not quiet:
        announce(list(command))
        print(result.stdout + result.stderr, end="")
        if result.returncode < 0:
            print(f"[killed by {signal.Signals(-result.returncode).name}]")
        elif result.returncode:
            print(f"[exit status {result.returncode}]")
    return result


def start(*command: str, errors: int | None = None) -> subprocess.Popen[str]:
    announce([*command])
    pipe = subprocess.PIPE
    return subprocess.Popen(
        command, cwd=HERE, env=ENVIRONMENT, stdin=pipe, stdout=pipe, stderr=errors, text=True
    )


def expect(holds: object, claim: str) -> None:
    if not holds:
        sys.exit(f"demo: this did not hold: {claim}")
    print(f"-> {claim}", flush=True)
