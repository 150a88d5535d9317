# SPDX-License-Identifier: Apache-2.0
"""clang-tidy over C and C++, with the flags and the header lists of the real build."""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.tools.build import build
from tests.tools.lint.check import Check
from tests.tools.paths import BUILD, ROOT

# Cheap in C. In C++ the analyzer spends its time inside the standard library.
C_CHECKS = (
    "clang-analyzer-core.*",
    "clang-analyzer-deadcode.*",
    "clang-analyzer-unix.*",
    "clang-analyzer-security.insecureAPI.UncheckedReturn",
)
# Test programs misuse memory on purpose.
TEST_CHECKS = ("-clang-analyzer-*", "-cert-env33-c", "-bugprone-signal-handler")

# The build uses GCC. Only the flags that change what the source means go on to clang.
FLAGS = (
    "-I",
    "-D",
    "-U",
    "-O",
    "-std=",
    "-ffreestanding",
    "-mavx",
    "-mbmi",
    "-mpku",
    "-msse",
    "-mfsgsbase",
    "-mxsave",
    "-fexceptions",
    "-fPIC",
)
FLAGS_WITH_VALUE = ("-isystem", "-include", "-idirafter")
BPF_FLAGS = ["-target", "bpf", "-std=gnu11", "-O2", f"-I{ROOT}"]
BPF_FLAGS += ["-idirafter", "/usr/include/x86_64-linux-gnu"]
ARM64_FLAGS = ["-target", "aarch64-linux-gnu", "-O2", "-D_GNU_SOURCE", f"-I{ROOT}"]


@dataclass(frozen=True)
class Unit:
    source: Path
    output: str  # as Ninja names it
    flags: list[str]


def _units() -> list[Unit]:
    units: dict[Path, Unit] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source, words = Path(entry["file"]), shlex.split(entry["command"])
        flags = [
            word
            for before, word in zip(["", *words], words, strict=False)
            if word.startswith(FLAGS) or word in FLAGS_WITH_VALUE or before in FLAGS_WITH_VALUE
        ]
        if source.suffix in (".c", ".cpp") and not source.is_relative_to(BUILD):
            units.setdefault(source, Unit(source, words[words.index("-o") + 1], flags))
    return list(units.values())


def _files_read() -> dict[str, list[Path]]:
    """What the compiler read for each object that has been built."""
    listing = subprocess.check_output(["ninja", "-C", str(BUILD), "-t", "deps"], text=True)
    found = {}
    for record in filter(None, listing.split("\n\n")):
        heading, *names = record.splitlines()
        found[heading.partition(": #deps")[0]] = [
            Path(os.path.normpath(BUILD / name.strip())) for name in names
        ]
    return found


def _check(source: Path, flags: Sequence[str], inputs: Sequence[Path]) -> Check:
    name = source.relative_to(ROOT)
    checks = list(C_CHECKS) if source.suffix == ".c" else []
    if name.parts[0] in ("tests", "examples") or source.stem.endswith("_test"):
        checks += TEST_CHECKS
    command = ["clang-tidy", "--quiet", f"--checks={','.join(checks)}"]
    command += [f"--header-filter={ROOT}/(bpf|daemon|examples|sdk|tests)/", str(source)]
    tool = Path(shutil.which("clang-tidy") or "clang-tidy")
    settings = [folder / ".clang-tidy" for folder in source.parents]
    inputs = [*inputs, tool, *filter(Path.exists, settings)]
    return Check(f"clang-tidy {name}", [*command, "--", *flags, "-w"], inputs)


def tidy_checks(files: Sequence[Path], jobs: int) -> Iterator[Check]:
    """A header is checked with a source that includes it. The largest units come first."""
    build(["build.ninja"], jobs)
    units = _units()
    chosen = [unit for unit in units if unit.source in files]
    if chosen:
        build([unit.output for unit in chosen], jobs)
    read = _files_read()
    for header in (path for path in files if path.suffix in (".h", ".hpp")):
        users = [unit for unit in units if header in read.get(unit.output, ())]
        if users and not any(unit in chosen for unit in users):
            chosen.append(min(users, key=lambda unit: len(read[unit.output])))
            build([chosen[-1].output], jobs)
            read = _files_read()
    for unit in sorted(chosen, key=lambda unit: -len(read[unit.output])):
        yield _check(unit.source, unit.flags, read[unit.output])

    bpf_headers = [*ROOT.glob("bpf/**/*.h"), *ROOT.glob("sdk/abi/*.h")]
    for source in files:
        if source.is_relative_to(ROOT / "bpf") and source.suffix == ".c":
            yield _check(source, BPF_FLAGS, [source, *bpf_headers])

    # The build in build/ has no flags for these.
    arm64_headers = [path for part in ("sdk", "kmod/uapi") for path in (ROOT / part).rglob("*.h")]
    for source in files:
        if source.parent.name == "arm64" and source.suffix == ".c":
            inputs = [source, *source.parent.glob("*.h"), *arm64_headers]
            yield _check(source, ARM64_FLAGS, inputs)
