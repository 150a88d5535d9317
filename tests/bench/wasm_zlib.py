# SPDX-License-Identifier: Apache-2.0
"""Builds the zlib decoder of tests/bench/confine through wasm2c, which is RLBox's engine."""

import tempfile
from pathlib import Path

from tests import debian_sources
from tests.support import ROOT, run

HERE = ROOT / "tests/bench/confine"
RUNTIME = Path("/usr/src/wasm2c")
PARTS = ("adler32", "crc32", "inffast", "inflate", "inftrees", "zutil")


def _compile_to_wasm(zlib: Path, target: Path) -> None:
    # zlib needs nothing of clang's own library, whose package is named for clang's version.
    options = ["--target=wasm32-wasi", "-O2", "-mbulk-memory", "-nostdlib", "-Wl,--no-entry"]
    options += ["-Wl,--export=decode,--export=malloc", f"-I{zlib}", "-w"]
    sources = [HERE / "zlib.c", *(zlib / f"{part}.c" for part in PARTS)]
    run("clang", *options, *sources, "-lc", "-o", target, check=True)


def build(target: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        zlib = debian_sources.unpack("zlib", work / "zlib", security=False)
        _compile_to_wasm(zlib, work / "module.wasm")
        run("wasm2c", "-n", "module", "module.wasm", "-o", "module.c", cwd=work, check=True)
        options = ["-O2", "-w", "-D_GNU_SOURCE", f"-I{ROOT}", f"-I{work}", f"-I{RUNTIME}"]
        if "Z_module_instantiate" in (work / "module.h").read_text():
            options.append("-DOLD_NAMES")
        sources = [HERE / "main.c", HERE / "wasm.c", work / "module.c", *RUNTIME.glob("*.c")]
        run("gcc", *options, *sources, "-lm", "-o", target, check=True)
