# SPDX-License-Identifier: Apache-2.0
"""Debian's own libraries with `reads: lent`, in programs that stream their input."""

import bz2
import gzip
import lzma

import pytest

from tests.e2e.protected import under
from tests.support import TESTBIN, run

pytestmark = pytest.mark.machine(kernel="6.12")


@pytest.mark.parametrize(
    ("name", "library", "module"),
    [("zlib", "libz.so.1", gzip), ("lzma", "liblzma.so.5", lzma), ("bz2", "libbz2.so.1.0", bz2)],
)
def test_a_stream_may_have_its_input_before_it_is_set_up(tmp_path, name, library, module):
    (tmp_path / "packed").write_bytes(module.compress(b"text " * 50_000))
    command = (TESTBIN / f"decode-{name}", "time", tmp_path / "packed", 1)
    domain = {"library": {"confine": [library], "reads": "lent"}}
    _, checksum = under(tmp_path, "pku", domain, *command, check=True).stdout.split()
    assert checksum == run(*command, check=True).stdout.split()[1]


def test_a_program_that_needs_a_variable_of_the_library_is_told_why_it_is_missing(tmp_path):
    def start(**keys):
        domain = {"webp": {"confine": ["libwebp.so.7"], **keys}}
        return under(tmp_path, "pku", domain, "dwebp", "-version")

    assert start().returncode == 0
    result = start(reads="lent")
    assert result.returncode and "the variable VP8GetCPUInfo of libwebp.so.7" in result.stderr
