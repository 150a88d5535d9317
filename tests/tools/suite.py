# SPDX-License-Identifier: Apache-2.0
"""./dev test: plans the unit tests, host tests and guest boots, and spreads them over the cores."""

import json
import subprocess
import tempfile
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

from tests.guest.harness.machine import Machine
from tests.tools.job import Job
from tests.tools.paths import BUILD, ROOT, DevError
from tests.tools.verdicts import PYTEST, PYTEST_ENVIRONMENT, Batch, Verdict, interrupted, run_batch

NO_TESTS_COLLECTED = 5
DETAIL_LINES = 150  # from each end of a failure's report


def plan(pytest_arguments: Sequence[str]) -> list[Batch]:
    """One batch for each machine and one for each host file, the slow ones first."""
    with Job() as job:
        path = job.directory / "plan"
        command = [*PYTEST, "--collect-only", "-qq", f"--plan={path}", *pytest_arguments]
        job.start(command, ROOT, PYTEST_ENVIRONMENT)
        if job.wait() not in (0, NO_TESTS_COLLECTED):
            raise DevError(f"pytest could not collect the tests\n{job.last_words()}")
        tests = json.loads(path.read_text())

    batches: dict[Machine | str, Batch] = {}
    for test in tests:
        name = test["name"]
        for machine in (Machine(**fields) for fields in test["machines"]):
            batches.setdefault(machine, Batch(machine, {})).timeouts[name] = test["timeout"]
        if test["host"]:
            file = name.partition("::")[0]
            batches.setdefault(file, Batch(None, {})).timeouts[name] = test["timeout"]
    return sorted(batches.values(), key=lambda batch: (not batch.machine, -len(batch.timeouts)))


def run_ctest(pattern: str, long: bool) -> Iterator[Verdict]:
    with tempfile.TemporaryDirectory() as directory:
        results = Path(directory) / "results.xml"
        command = ["ctest", "--test-dir", str(BUILD), "--output-junit", str(results), "-R", pattern]
        command += ["--timeout", "900", "--test-output-truncation", "head"]
        command += [] if long else ["-LE", "long"]
        ctest = subprocess.run(command, capture_output=True, text=True, errors="replace")
        cases = list(ElementTree.parse(results).iter("testcase")) if results.exists() else []
    for case in cases:
        outcome = "passed" if case.get("status") == "run" else "failed"
        detail = case.findtext("system-out", "") if outcome == "failed" else ""
        yield Verdict(case.attrib["name"], "unit", outcome, float(case.attrib["time"]), detail)
    if ctest.returncode and all(case.get("status") == "run" for case in cases):
        yield Verdict("ctest", "unit", "failed", 0, ctest.stdout + ctest.stderr)


def run_all(batches: Sequence[Batch], unit_pattern: str | None, long: bool, jobs: int) -> bool:
    """Prints each verdict as it comes and the count at the end. No test at all is a failure."""
    sources = [run_batch(batch) for batch in batches]
    if unit_pattern is not None:
        sources.insert(sum(1 for batch in batches if batch.machine), run_ctest(unit_pattern, long))
    verdicts: list[Verdict] = []
    printing = threading.Lock()

    def drain(source: Iterable[Verdict]) -> None:
        for verdict in source:
            with printing:
                verdicts.append(verdict)
                print(_headline(verdict), flush=True)
                for line in _abridged(verdict.detail.splitlines()):
                    print(f"    {line}", flush=True)

    with ThreadPoolExecutor(jobs) as pool:
        try:
            list(pool.map(drain, sources))
        except BaseException:
            interrupted.set()
            raise

    print()
    for verdict in verdicts:
        if verdict.outcome == "failed":
            print(_headline(verdict))
    count = Counter(verdict.outcome for verdict in verdicts)
    skipped = f", {count['skipped']} skipped" if count["skipped"] else ""
    print(f"{count['passed']} passed, {count['failed']} failed{skipped}")
    return count["passed"] > 0 and count["failed"] == 0


def _abridged(lines: list[str]) -> list[str]:
    cut = len(lines) - 2 * DETAIL_LINES
    if cut <= 1:
        return lines
    return [*lines[:DETAIL_LINES], f"[{cut} lines left out]", *lines[-DETAIL_LINES:]]


def _headline(verdict: Verdict) -> str:
    word = {"passed": "ok", "failed": "FAIL", "skipped": "skip"}[verdict.outcome]
    return f"{word:4} [{verdict.place}] {verdict.name} ({verdict.seconds:.1f} s)"
