# SPDX-License-Identifier: Apache-2.0
"""What the tests and benchmarks of the scanner and rewriter share."""

import json
from pathlib import Path
from typing import Any

from tests.support import TESTBIN, keywall, run

LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
LIBC = LIBRARIES / "libc.so.6"
LOADER = LIBRARIES / "ld-linux-x86-64.so.2"
CC1PLUS = max(Path("/usr").glob("lib*/gcc/x86_64-linux-gnu/*/cc1plus"))

# mmap, mprotect, rt_sigaction, rt_sigprocmask, shmat, clone, execve, sigaltstack, execveat,
# pkey_mprotect, pkey_free and clone3.
DIVERTED = (9, 10, 13, 14, 30, 56, 59, 131, 322, 329, 331, 435)


def scan(*paths: object) -> Any:
    return json.loads(keywall("scan", "--json", *paths, check=True).stdout)


def reference_search(*paths: object) -> list[tuple[str, int, str]]:
    lines = run(TESTBIN / "inspect-reference", *paths, check=True).stdout.splitlines()
    return [(file, int(at), name) for at, name, file in (line.split(" ", 2) for line in lines)]


def monitor_plan(path: object, syscalls: tuple[int, ...] = ()) -> Any:
    return json.loads(run(TESTBIN / "inspect-plan", path, *syscalls, check=True).stdout)


def rewrite(source: Path, output: Path) -> Path:
    keywall("rewrite", source, "-o", output, check=True)
    assert reference_search(output) == []
    return output


def assemble(directory: Path, text: str, *options: object) -> Path:
    """Links assembly into a program, with any further sources among the options."""
    source, program = directory / "sample.s", directory / "sample"
    source.write_text(f'.text\n{text}\n.section .note.GNU-stack, "", @progbits\n')
    run("gcc", "-o", program, source, *options, check=True)
    return program


def function(name: str, body: str) -> str:
    return f".globl {name}\n{name}:\n.cfi_startproc\n{body}\n.cfi_endproc\n"
