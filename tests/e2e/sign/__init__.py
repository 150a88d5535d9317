# SPDX-License-Identifier: Apache-2.0
"""What the tests and the benchmarks of `return-addresses: sign` put into the arm64 guest."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from tests import debian_sources
from tests.support import BUILD, ROOT, run
from tests.tools.paths import locked

SOURCES = Path(__file__).parent / "arm64"
OUTPUT = BUILD / "arm64-programs"
GCC = "aarch64-linux-gnu-gcc"
PAC_RET = "-mbranch-protection=pac-ret"
KEYWALL_GCC = (BUILD / "bin/keywall-gcc", "--keywall-arm64")
PLUGIN = BUILD / "lib/keywall/keywall_sign.so"
NARROW = ("char", "strong")
SCOPES = {
    "plain": (GCC, "-mbranch-protection=none"),
    **{scope: (*KEYWALL_GCC, f"--keywall-scope={scope}") for scope in NARROW},
    "pac-ret": (GCC, PAC_RET),
    "leaf": (GCC, PAC_RET + "+leaf"),
}
TRAPS = "cat /sys/module/keywall/parameters/traps"

LUA_WORK = """
local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
local words = {}
for i = 1, 1500 do words[i] = string.format("%x", i * 7919 % 10007) end
table.sort(words, function(a, b) return a > b end)
local text, count = table.concat(words, " "):gsub("%a+", string.upper)
local step = coroutine.wrap(function() for i = 1, 200 do coroutine.yield(i * i) end end)
local sum, caught = 0, 0
for _ = 1, 200 do sum = sum + step() end
for i = 1, 200 do caught = caught + select(2, pcall(error, {i}))[1] end
collectgarbage()
print(fib(18), #text, text:sub(1, 20), count, sum, caught, load("return 2^10 // 3")())
"""


def _compile(name, *arguments, compiler=(GCC,)):
    """Replaces the file in one step, since other tests may be reading it."""
    options = ["-O2", "-D_GNU_SOURCE", f"-I{ROOT}", "-o", OUTPUT / f"{name}.{os.getpid()}"]
    with locked(OUTPUT):
        run(*compiler, *options, *arguments, check=True)
        return options[-1].rename(OUTPUT / name)


def launcher():
    return {"bin/launch": _compile("launch", SOURCES / "launch.c")}


def product(build, kernel):
    return {
        "keywall.ko": build / "kmod" / kernel.release / "keywall.ko",
        "usr/lib/keywall/keywall-monitor.so": build / "lib/keywall/keywall-monitor.so",
    }


def subjects():
    frames = ["-Wall", "-Wextra", "-Werror", "-fno-optimize-sibling-calls", "-rdynamic"]
    subject = [*frames, SOURCES / "subject.c"]
    library = [*frames, PAC_RET, "-shared", "-fPIC", SOURCES / "library.c"]
    return {
        "bin/subject": _compile("subject", *subject, PAC_RET),
        "bin/subject-b": _compile("subject-b", *subject, PAC_RET + "+leaf+b-key", "-no-pie"),
        "bin/subject-plain": _compile("subject-plain", *subject),
        "lib/liblate.so": _compile("liblate.so", *library),
        "bin/throw": _compile(
            "throw", PAC_RET, SOURCES / "throw.cpp", compiler=["aarch64-linux-gnu-g++"]
        ),
        "bin/throw-strong": _compile(
            "throw-strong",
            "--keywall-arm64",
            SOURCES / "throw.cpp",
            compiler=[BUILD / "bin/keywall-g++"],
        ),
        **{
            f"bin/{name}": _compile(name, SOURCES / "scopes.c", compiler=SCOPES[scope])
            for scope in ("plain", *NARROW)
            for name in [f"scopes-{scope}"]
        },
    }


def real_programs(scopes, scratch):
    """Lua and bzip2 from Debian's source packages, as bin/NAME-SCOPE, and their inputs."""
    lua = debian_sources.unpack("lua5.4", scratch / "lua") / "src"
    bzip2 = debian_sources.unpack("bzip2", scratch / "bzip2")
    (lua / "lua5.4-deb-multiarch.h").write_text('#define DEB_HOST_MULTIARCH "aarch64-linux-gnu"\n')
    parts = [
        "blocksort",
        "huffman",
        "crctable",
        "randtable",
        "compress",
        "decompress",
        "bzlib",
        "bzip2",
    ]
    sources = {
        "lua": [*(path for path in sorted(lua.glob("*.c")) if path.name != "luac.c"), "-lm"],
        "bzip2": [bzip2 / f"{part}.c" for part in parts],
    }
    (scratch / "work.lua").write_text(LUA_WORK)
    files = {"tmp/work.lua": scratch / "work.lua", "tmp/manual": bzip2 / "manual.xml"}
    changed = max(debian_sources.fetch(name).stat().st_mtime for name in ("lua5.4", "bzip2"))
    changed = max(changed, PLUGIN.stat().st_mtime)
    for scope in scopes:
        for name, arguments in sources.items():
            program = files[f"bin/{name}-{scope}"] = OUTPUT / f"{name}-{scope}"
            if not program.exists() or program.stat().st_mtime < changed:
                _compile(program.name, *arguments, compiler=SCOPES[scope])
    return files


def counting_traps(command):
    return f"before=$({TRAPS}); {command}; echo $(($({TRAPS}) - before))"


def disassembly(path):
    return run("aarch64-linux-gnu-objdump", "-d", path, check=True).stdout


def signing_functions(path):
    """By the disassembler's count, less two of the start files', which have no unwind data."""
    functions = [
        one for one in disassembly(path).split("\n\n") if not re.search("<_(init|fini)>:", one)
    ]
    return sum(1 for function in functions if re.search(r"\tpaci[ab]sp", function))


@dataclass
class Launched:
    """A step that ran `launch`, with the program's own output apart from its reports."""

    status: int
    lines: list
    stderr: str
    enrolments: list
    events: list
    nanoseconds: int

    @classmethod
    def of(cls, outcome):
        lines = outcome.stdout.splitlines()
        reports = [json.loads(line[1:]) for line in lines if line.startswith("@")]
        return cls(
            outcome.status,
            [line for line in lines if not line.startswith("@")],
            outcome.stderr,
            [report for report in reports if "backend" in report],
            [report for report in reports if "outcome" in report],
            sum(report.get("nanoseconds", 0) for report in reports),
        )
