# SPDX-License-Identifier: Apache-2.0
"""`return-addresses: sign` on Lua and bzip2, for each scope of keywall-gcc and of GCC."""

import json
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tests.bench.rows import Row, on_host
from tests.e2e import sign
from tests.guest.harness import arm64_packages
from tests.guest.harness.arm64 import Arm64Machine
from tests.support import TESTBIN, run
from tests.tools.arm64_build import build_monitor_and_module

KPAC_MICROSECONDS_PER_KIB = 32
WORK = {"lua": "work.lua", "bzip2": "-kf manual"}
SIGNED_SCOPES = (*sign.NARROW, "pac-ret", "leaf")


def text_size(path: Path) -> int:
    sections = run("aarch64-linux-gnu-size", "-A", path, check=True).stdout.split()
    return int(sections[sections.index(".text") + 1])


@on_host
def code() -> Iterator[Row]:
    """The patcher is portable, so it is timed here, on the arm64 files."""
    with tempfile.TemporaryDirectory() as scratch:
        files = sign.real_programs(sign.SCOPES, Path(scratch))
    for name in WORK:
        for scope in SIGNED_SCOPES:
            path, title = files[f"bin/{name}-{scope}"], f"{name}, {scope}"
            plain = text_size(files[f"bin/{name}-plain"])
            yield Row(f"{title}: code", text_size(path), "bytes", plain, "< 1.6x")
            runs = [run(TESTBIN / "patch-time", path, check=True) for _ in range(21)]
            found = [json.loads(one.stdout) for one in runs]
            yield Row(f"{title}: covered", found[0]["covered"], "functions")
            rate = statistics.median(one["nanoseconds"] / one["bytes"] for one in found) * 1.024
            yield Row(f"{title}: patching", rate, "us/KiB", KPAC_MICROSECONDS_PER_KIB, "<= 0.1x")


@on_host
def instructions() -> Iterator[Row]:
    """From fork to exit in an arm64 guest, with the kernel's instructions and the patching.

    The service core has no row. Its cost is a wait for another CPU's cache, and the emulator runs
    the CPUs in turns on one counter, so a count would only show the length of a turn.
    """
    kernel = arm64_packages.kernel("6.12")
    steps = {"load": "insmod /keywall.ko"}
    for name, work in WORK.items():
        steps[f"{name}, plain"] = f"launch plain {name}-plain {work}"
        for scope in SIGNED_SCOPES:
            steps[f"{name}, {scope}"] = sign.counting_traps(f"launch sign {name}-{scope} {work}")
    with tempfile.TemporaryDirectory() as scratch:
        files = sign.real_programs(sign.SCOPES, Path(scratch)) | sign.launcher()
        files |= sign.product(build_monitor_and_module("6.12"), kernel)
        outcomes = Arm64Machine(kernel, cpus=1, count_instructions=True).run(files, steps, 3000)
    assert not any(outcome.status or outcome.stderr for outcome in outcomes.values()), outcomes
    for name in WORK:
        plain = sign.Launched.of(outcomes[f"{name}, plain"]).nanoseconds
        for scope in SIGNED_SCOPES:
            title = f"{name}, {scope}"
            result = sign.Launched.of(outcomes[title])
            target = "<= 1.15x" if scope == "char" else ""
            yield Row(f"{title}: run", result.nanoseconds, "instructions", plain, target)
            yield Row(f"{title}: traps", int(result.lines[-1]), "traps")
    lua, plain = (sign.Launched.of(outcomes[f"lua, {scope}"]) for scope in ("pac-ret", "plain"))
    each = (lua.nanoseconds - plain.nanoseconds) / int(lua.lines[-1])
    yield Row("lua, pac-ret: one trap", each, "instructions")
