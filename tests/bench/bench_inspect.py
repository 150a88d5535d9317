# SPDX-License-Identifier: Apache-2.0
"""The scanner, `keywall scan` and the planner."""

import json
import resource
import statistics
from collections.abc import Iterator

from tests.bench.rows import Row, on_host
from tests.e2e.inspect import CC1PLUS, DIVERTED, LIBC, LIBRARIES, LOADER, monitor_plan
from tests.support import KEYWALL, TESTBIN, run

LLVM = (max(LIBRARIES.glob(name)).resolve() for name in ("libLLVM*.so*", "libclang-cpp.so.*"))
LARGE_FILES = (CC1PLUS, *LLVM)


def cpu_milliseconds(*command: object) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = used()
    run(*command, check=True)
    return (used() - start) * 1000


@on_host
def scanner() -> Iterator[Row]:
    rates = json.loads(run(TESTBIN / "inspect-rates", *LARGE_FILES, check=True).stdout)
    yield Row("against memcpy", rates["best"], "GB/s", rates["memcpy"], ">= 1.5x")
    yield Row("against a byte loop", rates["best"], "GB/s", rates["byte loop"], ">= 10x")
    yield Row("portable, against a byte loop", rates["portable"], "GB/s", rates["byte loop"])


@on_host
def scan_command() -> Iterator[Row]:
    commands = ((KEYWALL, "scan"), ("wc", "-l"))
    rounds = [[cpu_milliseconds(*words, *LARGE_FILES) for words in commands] for _ in range(11)]
    scan, count = (statistics.median(times) for times in zip(*rounds, strict=True))
    yield Row("keywall scan against wc -l", scan, "ms", count, "<= 1.5x")


@on_host
def planner() -> Iterator[Row]:
    for library in (LIBC, LOADER):
        plans = [monitor_plan(library, DIVERTED) for _ in range(21)]
        time = statistics.median(plan["nanoseconds"] for plan in plans) / 1000
        yield Row(f"{library.name} in a new process", time, "us")
        pages = {(start + n) // 4096 for start, size in plans[0]["patches"] for n in (0, size - 1)}
        yield Row(f"{library.name}, patched", len(pages), "pages")
