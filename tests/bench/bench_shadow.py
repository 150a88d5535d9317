# SPDX-License-Identifier: Apache-2.0
"""What `return-addresses: shadow` costs Lua and bzip2, at each scope and in strict mode."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

from tests.bench.rows import Row, on_host
from tests.e2e.shadow.debian_programs import PROGRAMS, VARIANTS, Program
from tests.support import ROOT, cpu_has, run

COVERED = [variant for variant in VARIANTS if variant != "plain"]


def command(program: Program, variant: str) -> list[str]:
    return program.command(variant, *program.workload)


def code_size(path: Path) -> int:
    listing = run("size", "-A", path, check=True).stdout
    return sum(int(size) for size in re.findall(r"(?m)^\.text +(\d+)", listing))


@on_host
def code() -> Iterator[Row]:
    for name, program in PROGRAMS.items():
        plain = code_size(program.build("plain"))
        for variant in COVERED:
            target = "< 1.6x" if variant in ("all", "strict") else ""
            yield Row(
                f"{name}, {variant}", code_size(program.build(variant)), "bytes", plain, target
            )


def metered(program: Program, variant: str, what: str) -> int:
    words = (program.build(variant), *program.workload)
    options = {"cwd": program.tree, "stdout": subprocess.DEVNULL}
    return int(run(*words, env={**os.environ, "METER": what}, check=True, **options).stderr)


@on_host
def writes() -> Iterator[Row]:
    """Each write is two key switches. The baseline is the same without the optimisation."""
    for name, program in PROGRAMS.items():
        for variant in COVERED:
            entries, made = (metered(program, variant, what) for what in ("entries", "writes"))
            yield Row(f"{name}, {variant}", 2 * made, "key switches", 2 * entries)
            yield Row(f"{name}, {variant}", entries - made, "writes saved", entries)


def counting_script(cases: list[tuple[str, str, bool]]) -> str:
    """Prints a count for each case. Waiting for the host's files would count too."""
    lines = []
    for name, variant, with_policy in cases:
        program = PROGRAMS[name]
        alone = [str(program.build(variant)), *program.workload]
        words = command(program, variant) if with_policy else alone
        line = f"METER=instructions {shlex.join(words)} 2>&1 >/dev/null"
        # Touching a file copies it into the guest's memory. A first run does that for libc.
        warm_up = shlex.join(["touch", "-c", "--", *alone])
        warm_up += f"; {line}" if variant == "plain" else ""
        lines.append(f"cd {shlex.quote(str(program.tree))}; ({warm_up}) >/dev/null; {line}")
    return "; ".join(lines)


@on_host
def counted() -> Iterator[Row]:
    """The programs are built here, and run in a guest. Emulated key switches take minutes."""
    cases = [(name, variant, variant != "plain") for name in PROGRAMS for variant in VARIANTS]
    cases += [(name, variant, False) for name in PROGRAMS for variant in COVERED]
    guest = (ROOT / "dev", "guest", "--kernel", "6.12", "--count-instructions")
    numbers = run(*guest, counting_script(cases), check=True).stdout.split()
    counts = dict(zip(cases, map(int, numbers), strict=True))
    for (name, variant, with_policy), value in counts.items():
        title = f"{name}, {variant}" + ("" if with_policy else ", without the policy")
        target = "<= 1.05x" if variant == "strong" and with_policy else ""
        if variant != "plain":
            yield Row(title, value, "instructions", counts[name, "plain", False], target)


def cycles(program: Program, variant: str) -> int:
    options = {"cwd": program.tree, "stdout": subprocess.DEVNULL}
    environment = {**os.environ, "METER": "instructions"}
    return int(run(*command(program, variant), env=environment, check=True, **options).stderr)


@on_host
def timed() -> Iterator[Row]:
    for name, program in PROGRAMS.items() if cpu_has("ospke") else ():
        rounds = [[cycles(program, variant) for variant in VARIANTS] for _ in range(20)]
        plain, *others = (min(runs) for runs in zip(*rounds, strict=True))
        for variant, value in zip(COVERED, others, strict=True):
            yield Row(f"{name}, {variant}", value, "TSC cycles", plain)
