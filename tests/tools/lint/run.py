# SPDX-License-Identifier: Apache-2.0
"""./dev lint: gives each file to the linters for its language."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.tools.lint.check import Check
from tests.tools.lint.kernel import KMOD, kernel_checks
from tests.tools.lint.tidy import tidy_checks
from tests.tools.paths import BUILD, PYTHON, ROOT, DevError, locked, project_files

RUFF_VERSION = "0.17.8"


def _files(wanted: Sequence[Path]) -> list[Path]:
    files = project_files()
    for place in wanted:
        if not any(path.is_relative_to(place) for path in files):
            raise DevError(f"{place}: no such file in the project")
    return [path for path in files if any(map(path.is_relative_to, wanted or [ROOT]))]


def _ruff() -> str:
    """Debian 12 has none."""
    home = BUILD / f"ruff-{RUFF_VERSION}"
    with locked(home):
        if not (home / "bin/ruff").exists():
            subprocess.run([PYTHON, "-m", "venv", home], check=True)
            pip = [str(home / "bin/pip"), "install", "-q", "--only-binary=:all:"]
            subprocess.run([*pip, f"ruff=={RUFF_VERSION}"], stdout=sys.stderr, check=True)
    return str(home / "bin/ruff")


def _is_shell(path: Path) -> bool:
    with open(path, "rb") as file:
        first_line = file.readline(80).strip()
    return path.suffix == ".sh" or (first_line.startswith(b"#!") and first_line.endswith(b"sh"))


def _needs_types(path: Path) -> bool:
    """All but the tests and what only serves them."""
    if path.name.startswith("test_") or path.name == "conftest.py":
        return False
    typed = ("tests/tools", "tests/guest/harness", "tests/bench/rows.py", "tests/support.py")
    if any(path.is_relative_to(ROOT / place) for place in typed):
        return path.parent.name != "samples"
    return not path.is_relative_to(ROOT / "tests")


def _python_checks(files: Sequence[Path], fix: bool) -> Iterator[Check]:
    ruff, names = _ruff(), [str(path) for path in files]
    if fix:
        subprocess.run([ruff, "check", "-q", "--fix-only", *names], cwd=ROOT, check=False)
        subprocess.run([ruff, "format", "-q", *names], cwd=ROOT, check=False)
    yield Check("ruff check", [ruff, "check", "-q", "--output-format=concise", *names])
    yield Check("ruff format", [ruff, "format", "--diff", *names])
    if typed := [str(path) for path in files if _needs_types(path)]:
        mypy = [PYTHON, "-m", "mypy", "--strict", "--explicit-package-bases"]
        mypy += ["--allow-untyped-decorators"]  # as those of pytest are
        mypy += ["--ignore-missing-imports", f"--cache-dir={BUILD}/mypy-cache"]
        yield Check("mypy", [*mypy, *typed])


def _checks(files: Sequence[Path], fix: bool, jobs: int) -> Iterator[Check]:
    c_family = [path for path in files if path.suffix in (".c", ".h", ".cpp", ".hpp")]
    if user_space := [path for path in c_family if not path.is_relative_to(KMOD)]:
        names = [str(path) for path in user_space]
        if fix:
            subprocess.run(["clang-format", "-i", *names], check=True)
        yield Check("clang-format", ["clang-format", "--dry-run", "-Werror", *names])
        yield from tidy_checks(user_space, jobs)
    if kernel := [path for path in c_family if path.is_relative_to(KMOD)]:
        yield from kernel_checks(kernel)
    if python := [path for path in files if path.suffix == ".py"]:
        yield from _python_checks(python, fix)
    if shell := [str(path) for path in files if _is_shell(path)]:
        yield Check("shellcheck", ["shellcheck", "--format=gcc", *shell])


def lint(wanted: Sequence[Path], fix: bool, jobs: int) -> bool:
    checks = list(_checks(_files(wanted), fix, jobs))
    failures = 0
    pool = ThreadPoolExecutor(jobs)
    try:
        for check, complaints in zip(checks, pool.map(Check.complaints, checks), strict=True):
            if complaints:
                failures += 1
                print(f"--- {check.title}\n{complaints.rstrip()}", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    print(f"lint: {failures} of {len(checks)} checks found something")
    return failures == 0
