# SPDX-License-Identifier: Apache-2.0
"""CPython's own tests of its modules, as commands that list each test's result."""

import re
import tempfile
from pathlib import Path

from tests import debian_sources
from tests.support import PYTHON, run
from tests.tools.paths import CACHE, locked

FROM_SOURCE = CACHE / "cpython-tests"
# In Python 3.11, a few suites work only through their test_main().
RUNNER = """
import importlib, sys, test.support, unittest
test.__path__.append(sys.argv.pop(1))
main = getattr(importlib.import_module(sys.argv[1]), "test_main", None)
if not main:
    unittest.main(None, verbosity=2)
sys.stdout, test.support.verbose = sys.stderr, 1
main()
"""


def suite_command(suite):
    """Debian's package of the tests lacks test_sqlite3, so that is fetched from the source."""
    python = Path(PYTHON).resolve().name
    home = FROM_SOURCE / python
    if suite == "test_sqlite3" and not home.exists():
        (archive,) = debian_sources.fetch(python, tar_only=True).glob("*.orig.tar.*z")
        members = ("--wildcards", "--strip-components=3", "*/Lib/test/test_sqlite3")
        with locked(FROM_SOURCE), tempfile.TemporaryDirectory(dir=FROM_SOURCE) as partial:
            run("tar", "-xf", archive, "--one-top-level=tests", *members, cwd=partial, check=True)
            if not home.exists():
                Path(partial, "tests").rename(home)
    parts = [f"{suite}.{path.stem}" for path in sorted(home.glob(f"{suite}/test_*.py"))]
    return (PYTHON, "-c", RUNNER, home, *(f"test.{part}" for part in parts or [suite]))


def verdicts(result):
    return result.returncode, re.findall(r"(?m)^(.*) \.\.\. (\w+)", result.stderr)
