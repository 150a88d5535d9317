# SPDX-License-Identifier: Apache-2.0
"""cmake --install, from a clone of what has been committed."""

import os
import shutil

import pytest

from tests.support import PYTHON, ROOT, run
from tests.tools.build import compiler_options

pytestmark = pytest.mark.timeout(1800)

POLICY = """
    version: 1
    domains:
      db:
        protect: [libsqlite3.so.0]
        outside: read-only
    """
QUERY = "import sqlite3; print(*sqlite3.connect(':memory:').execute('select 6 * 7').fetchone())"
STRAY_WRITE = """
import ctypes
library = ctypes.CDLL("libsqlite3.so.0")
ctypes.memset(ctypes.addressof(ctypes.c_void_p.in_dll(library, "sqlite3_temp_directory")), 0, 8)
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Chosen only at the install, and all that is left of the clone."""
    home = tmp_path_factory.mktemp("install")
    clone, prefix = home / "clone", home / "any prefix"
    run("git", "clone", "--depth=1", f"file://{ROOT}", clone, check=True)
    options = {"cwd": clone, "env": {**os.environ, "CCACHE_BASEDIR": str(clone)}, "check": True}
    run("cmake", "-B", "build", "-G", "Ninja", *compiler_options(), **options)
    run("cmake", "--build", "build", "-j1", **options)
    run("cmake", "--install", "build", "--prefix", prefix, **options)
    shutil.rmtree(clone)
    return prefix


def test_the_installed_command_protects_a_program(prefix, write_policy):
    under = (prefix / "bin/keywall", "run", "--policy", write_policy(POLICY), "--")
    assert run(*under, PYTHON, "-c", QUERY, check=True).stdout == "42\n"
    run(PYTHON, "-c", STRAY_WRITE, check=True)
    stopped = run(*under, PYTHON, "-c", STRAY_WRITE)
    assert stopped.returncode != 0 and 'in domain "db"' in stopped.stderr


def test_the_installed_units_name_the_installed_commands(prefix):
    units = sorted(prefix.glob("lib/systemd/system/*"))
    assert f'ExecStart="{prefix}/bin/keywalld"' in units[1].read_text()
    result = run("systemd-analyze", "verify", "--man=no", *units)
    assert (result.returncode, result.stderr) == (0, "")
