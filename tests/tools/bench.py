# SPDX-License-Identifier: Apache-2.0
"""./dev bench: runs the benchmarks of tests/bench one at a time, with one boot for each machine."""

import importlib
import json
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from tests.bench.rows import Benchmark, Row
from tests.guest.harness.guest import Guest
from tests.guest.harness.machine import Machine
from tests.tools.job import Job
from tests.tools.paths import PYTHON, ROOT, DevError
from tests.tools.report import Cells, write_report

TIMEOUT = 3600


def _discover() -> dict[str, Benchmark]:
    """By name: the function `gate` in bench_monitor.py is "monitor.gate"."""
    found = {}
    for path in sorted((ROOT / "tests/bench").glob("bench_*.py")):
        for name, value in vars(importlib.import_module(f"tests.bench.{path.stem}")).items():
            if isinstance(value, Benchmark):
                found[f"{path.stem.removeprefix('bench_')}.{name}"] = value
    return found


def _rows_from(place: Machine | None, names: Sequence[str]) -> Iterator[tuple[str, Row]]:
    deadline = time.monotonic() + TIMEOUT
    with Guest(place) if place else Job() as job:
        job.start([PYTHON, "-m", __name__, str(job.directory_inside / "rows"), *names], ROOT, {})
        running = True
        while running and time.monotonic() < deadline:
            time.sleep(0.5)
            running = job.running()
            for line in job.read("rows", whole_lines=True).splitlines():
                name, fields = json.loads(line)
                yield name, Row(**fields)
        if job.status() != 0:
            raise DevError(f"a benchmark did not finish\n{job.last_words()}")


def _number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _line(name: str, value: str, unit: str, baseline: str, ratio: str, target: str) -> str:
    return f"{name:44} {value:>11} {unit:13} {baseline:>11} {ratio:>8}  {target}".rstrip()


def _cells(row: Row) -> Cells:
    ratio = "" if row.ratio is None else f"{row.ratio:.3f}x"
    target = row.target and f"{row.target}: {'met' if row.meets_target() else 'MISSED'}"
    return (row.name, _number(row.value), row.unit, _number(row.baseline), ratio, target)


def run_benchmarks(wanted: Sequence[str], report: Path | None = None) -> bool:
    """Prints a table for each place. False if a benchmark broke or missed its target."""
    benchmarks = _discover()
    chosen = {}
    for word in wanted or [""]:
        matches = {name: value for name, value in benchmarks.items() if word in name}
        if not matches:
            raise DevError(f'no benchmark matches "{word}"; there are {", ".join(benchmarks)}')
        chosen.update(matches)
    for prepare in {benchmark.prepare for benchmark in chosen.values() if benchmark.prepare}:
        prepare()
    places: dict[Machine | None, list[str]] = {}
    for name, benchmark in chosen.items():
        for place in benchmark.places:
            places.setdefault(place, []).append(name)

    good = True
    sections: dict[str, list[Cells]] = {}
    failures = []
    for place, names in places.items():
        print("\n" + _line(f"[{place or 'host'}]", "value", "unit", "baseline", "ratio", "target"))
        try:
            for name, row in _rows_from(place, names):
                good &= row.meets_target()
                sections.setdefault(f"{name} ({place or 'host'})", []).append(_cells(row))
                print(_line(*_cells(row)), flush=True)
        except DevError as error:
            print(f"dev: {error}", file=sys.stderr)
            failures.append(f"one of {', '.join(names)} did not finish.")
    if report:
        write_report(report, sections, failures)
        print(f"\nWrote {report}")
    return good and not failures


def _measure(channel: Path, names: Sequence[str]) -> None:
    benchmarks = _discover()
    with open(channel, "a") as rows:
        for name in names:
            for row in benchmarks[name].measure():
                print(json.dumps([name, asdict(row)]), file=rows, flush=True)


if __name__ == "__main__":
    _measure(Path(sys.argv[1]), sys.argv[2:])
