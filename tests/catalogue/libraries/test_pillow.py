# SPDX-License-Identifier: Apache-2.0
"""Pillow's own tests of a format give the same results with its library confined as without."""

import json
import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import pytest

from tests import debian_sources
from tests.catalogue.libraries.driver import confining
from tests.support import BUILD, PYTHON, run

pytestmark = [pytest.mark.catalogue, pytest.mark.needs_keys, pytest.mark.timeout(3600)]

TREE = BUILD / "pillow"
# Pillow reads PNG with zlib alone, and GIF with no library.
SUITES = {
    "libjpeg.so.62": ("test_file_jpeg.py", "test_file_mpo.py"),
    "libwebp.so.7": ("test_file_webp*.py",),
    "libtiff.so.6": ("test_file_libtiff*.py",),
    "libfreetype.so.6": ("test_imagefont.py", "test_imagefontctl.py"),
    "libz.so.1": ("test_file_png.py",),
}


def results(library, prefix=()):
    """The outcome of each test by its name, and what was printed."""
    files = [file for pattern in SUITES[library] for file in sorted(TREE.glob(f"Tests/{pattern}"))]
    with TemporaryDirectory() as scratch:
        report = Path(scratch, "report.xml")
        options = ["-q", "-c", TREE / "pytest.ini", "-p", "no:cacheprovider", "--capture=sys"]
        options += [f"--junitxml={report}", f"--basetemp={scratch}/files"]
        # Those need more memory than the guest has, with or without Keywall.
        options += ["-k", "not test_write_encoding_error"]
        variables = {"PATH": "/usr/bin", "LANG": "C.UTF-8", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        result = run(*prefix, PYTHON, "-m", "pytest", *options, *files, cwd=TREE, env=variables)
        printed = result.stdout[-3000:] + result.stderr[-3000:]
        if not report.exists():
            return {}, printed
        cases = list(ElementTree.parse(report).iter("testcase"))
    outcomes = {f"{one.get('classname')}.{one.get('name')}": [x.tag for x in one] for one in cases}
    return outcomes, printed


def run_natively(library):
    if not TREE.exists():
        with TemporaryDirectory(dir=BUILD) as scratch:
            source = debian_sources.unpack("pillow", Path(scratch, "source"))
            tree = Path(scratch, "tree")
            shutil.move(source / "Tests", tree / "Tests")
            shutil.copy(source / "conftest.py", tree)
            (tree / "pytest.ini").touch()
            tree.rename(TREE)
    outcomes, printed = results(library)
    assert outcomes, printed
    (TREE / f"{library}.json").write_text(json.dumps(outcomes))


def with_a_native_run(library):
    mark = pytest.mark.host_first(call=partial(run_natively, library))
    return pytest.param(library, id=library.partition(".")[0], marks=mark)


@pytest.mark.parametrize("library", [with_a_native_run(library) for library in SUITES])
def test_pillows_suite(library, tmp_path):
    native = json.loads((TREE / f"{library}.json").read_text())
    assert list(native.values()).count([]) > 0.7 * len(native), "too few tests pass natively"
    confined, printed = results(library, confining(tmp_path / "shipped", library))
    assert confined, printed
    assert confined == native, printed
