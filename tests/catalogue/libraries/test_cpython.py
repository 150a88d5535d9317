# SPDX-License-Identifier: Apache-2.0
"""Each of CPython's tests of a module ends the same way with the module's library confined."""

import json
import tempfile
from functools import partial

import pytest

from tests.catalogue.libraries.driver import confining
from tests.catalogue.libraries.samples import SAMPLES
from tests.cpython import suite_command, verdicts
from tests.support import run

pytestmark = [pytest.mark.catalogue, pytest.mark.needs_keys, pytest.mark.timeout(3000)]

SUITES = {
    "test_pyexpat": "libexpat.so.1",
    "test_xml_etree": "libexpat.so.1",
    "test_xml_etree_c": "libexpat.so.1",
    "test_bz2": "libbz2.so.1.0",
    "test_zlib": "libz.so.1",
    "test_lzma": "liblzma.so.5",
    "test_sqlite3": "libsqlite3.so.0",
}
ENVIRONMENT = {"PATH": "/usr/bin", "LANG": "C.UTF-8"}


def results_of(suite, prefix=()):
    with tempfile.TemporaryDirectory() as folder:
        return run(*prefix, *suite_command(suite), cwd=folder, env=ENVIRONMENT)


def record_native(suite):
    SAMPLES.mkdir(exist_ok=True)
    (SAMPLES / f"{suite}.json").write_text(json.dumps(verdicts(results_of(suite))))


def with_its_control(suite):
    return pytest.param(suite, marks=pytest.mark.host_first(call=partial(record_native, suite)))


@pytest.mark.parametrize("suite", [with_its_control(suite) for suite in SUITES])
def test_the_same_results(suite, tmp_path):
    status, native = json.loads((SAMPLES / f"{suite}.json").read_text())
    assert sum(verdict == "ok" for _, verdict in native) > 30
    result = results_of(suite, confining(tmp_path / "shipped", SUITES[suite]))
    assert "keywall:" not in result.stderr, result.stderr[result.stderr.find("keywall:") :][:3000]
    assert verdicts(result) == (status, list(map(tuple, native))), result.stderr[-3000:]

    empty = confining(tmp_path / "empty", SUITES[suite], profile="version: 1\n")
    assert "no entry point" in results_of(suite, empty).stderr
