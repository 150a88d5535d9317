# SPDX-License-Identifier: Apache-2.0
"""Decides where each test runs, and writes each verdict to the channel that ./dev test reads."""

import json
import os
import signal
from collections.abc import Generator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pytest

from tests.guest.harness.kernel_log import KernelLog, warnings_in
from tests.guest.harness.machine import Machine, inside_guest
from tests.support import cpu_has
from tests.tools.paths import ROOT

DEFAULT_TIMEOUT = 300


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--long", action="store_true", help="also run the tests marked long")
    parser.addoption("--catalogue", action="store_true", help="also run those marked catalogue")
    parser.addoption("--plan", type=Path, help="write where each test runs to this file")
    parser.addoption("--job", type=Path, help="run DIR/selection and report to DIR/verdicts")


def pytest_configure(config: pytest.Config) -> None:
    if job := config.getoption("job"):
        config.pluginmanager.register(Reporter(job / "verdicts"))


def _is_guest_test(item: pytest.Item) -> bool:
    marked = item.get_closest_marker("guest_only") is not None
    return marked or item.path.is_relative_to(ROOT / "tests/guest")


def _backend(item: pytest.Item) -> str | None:
    return item.callspec.params.get("backend") if hasattr(item, "callspec") else None


def _runs_on_host(item: pytest.Item) -> bool:
    needs_keys = _backend(item) == "pku" or item.get_closest_marker("needs_keys")
    return not _is_guest_test(item) and (not needs_keys or cpu_has("ospke"))


def _machines(item: pytest.Item) -> list[Machine]:
    from tests.guest.harness import kernels  # slow to import in the guest, and unused there

    in_both = item.get_closest_marker("both_places") and _backend(item) != "mprotect"
    instead = item.get_closest_marker("needs_keys") and not _runs_on_host(item)
    if not (_is_guest_test(item) or in_both or instead):
        return []
    fields: dict[str, Any] = {}
    for marker in item.iter_markers("machine"):
        if marker.args:
            raise pytest.UsageError(f"{item.nodeid}: the machine marker takes only keywords")
        fields = {**marker.kwargs, **fields}
    kernel = fields.pop("kernel", Machine().kernel if instead and not in_both else None)
    names = [kernel] if kernel else list(kernels.SERIES)
    names += [name for marker in item.iter_markers("also_on") for name in marker.args]
    needs_module = item.path.is_relative_to(ROOT / "tests/guest/kmod")
    if item.config.getoption("long") and not kernel and not needs_module:
        names += kernels.OTHERS
    if unknown := set(names) - set(kernels.ALL):
        raise pytest.UsageError(f"{item.nodeid}: {unknown} is not among {kernels.ALL}")
    return [Machine(name, **fields) for name in dict.fromkeys(names)]


def _timeout(item: pytest.Item) -> int:
    marker = item.get_closest_marker("timeout")
    return int(marker.args[0]) if marker else DEFAULT_TIMEOUT


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Gives `backend` the same values everywhere, so a test has one name on host and guest."""
    chosen = any("backend" in m.args[0] for m in metafunc.definition.iter_markers("parametrize"))
    if "backend" in metafunc.fixturenames and not chosen:
        test = metafunc.definition
        only_keys = _is_guest_test(test) or test.get_closest_marker("needs_keys")
        metafunc.parametrize("backend", ["pku"] if only_keys else ["mprotect", "pku"])


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if job := config.getoption("job"):
        selection = set(json.loads((job / "selection").read_text()))
        items[:] = [item for item in items if item.nodeid in selection]
        return
    for marker in ("long", "catalogue"):
        if not config.getoption(marker):
            items[:] = [item for item in items if not item.get_closest_marker(marker)]
    if not config.getoption("plan"):
        items[:] = [item for item in items if _is_guest_test(item) or _runs_on_host(item)]


def pytest_collection_finish(session: pytest.Session) -> None:
    if plan := session.config.getoption("plan"):
        markers = [marker for item in session.items for marker in item.iter_markers("host_first")]
        for call in {marker.kwargs["call"] for marker in markers}:
            call()
        tests = [
            {
                "name": item.nodeid,
                "timeout": _timeout(item),
                "host": _runs_on_host(item),
                "machines": [asdict(machine) for machine in _machines(item)],
            }
            for item in session.items
        ]
        plan.write_text(json.dumps(tests))


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report() -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"a whole file may not be skipped: {report.longrepr}"


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if _is_guest_test(item) and not inside_guest():
        pytest.fail("this test changes the kernel it runs on; use ./dev test", pytrace=False)


class Reporter:
    """Writes a line when a test starts and one when it has been torn down."""

    def __init__(self, channel: Path) -> None:
        self._channel = os.open(channel, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        self._kernel_log = KernelLog() if inside_guest() else None
        self._reports: list[pytest.TestReport] = []

    def _send(self, **message: str) -> None:
        line = json.dumps(message).encode() + b"\n"
        while line:
            line = line[os.write(self._channel, line) :]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._reports.append(report)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, None, None]:
        self._reports = []
        self._send(name=item.nodeid, outcome="started")
        # A test that can be interrupted fails with a traceback, and its boot goes on.
        signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"hung for {_timeout(item)} s"))
        signal.alarm(_timeout(item))
        yield
        signal.alarm(0)
        outcome, detail = self._judge(item)
        self._send(name=item.nodeid, outcome=outcome, detail=detail)

    def _judge(self, item: pytest.Item) -> tuple[str, str]:
        log = self._kernel_log.new_lines() if self._kernel_log else []
        expected = [text for marker in item.iter_markers("kernel_warning") for text in marker.args]
        problems = [report.longreprtext for report in self._reports if report.failed]
        problems += [f"the kernel warned: {line}" for line in warnings_in(log, expected)]
        if problems:
            for title, text in [*self._reports[-1].sections, ("kernel", "\n".join(log[-120:]))]:
                problems += [f"--- {title}", text] if text else []
            return "failed", "\n".join(problems)
        for report in self._reports:
            if report.skipped:
                return "skipped", report.longreprtext
        if not any(report.when == "call" for report in self._reports):
            return "failed", "no verdict: the test was cut short"
        return "passed", ""
