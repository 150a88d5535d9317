# SPDX-License-Identifier: Apache-2.0
"""Debian's own programs, unmodified, with a library in a domain."""

import errno
import os
import random

import pytest

from tests.e2e.protected import USER, threads_allowed, under
from tests.support import PYTHON, ROOT, TESTBIN, run

LZMA = {"unpack": {"protect": ["liblzma.so.5"], "outside": "no-access"}}


def ten_megabytes():
    generator = random.Random(1)
    words = [generator.randbytes(generator.randrange(2, 400)) for _ in range(500)]
    return b"".join(generator.choices(words, k=60_000))[:10_000_000]


@pytest.mark.both_places
@pytest.mark.parametrize("threads", [1, 2])
def test_xz_round_trips_ten_megabytes(backend, tmp_path, threads):
    original = ten_megabytes()
    pack = ("xz", "-1", f"-T{threads}")
    options = {"text": False, "check": True}
    policy = threads_allowed(backend) if threads > 1 else None
    packed = under(tmp_path, backend, LZMA, *pack, input=original, policy=policy, **options)
    unpacked = under(tmp_path, backend, LZMA, "xz", "-d", "-T1", input=packed.stdout, **options)
    assert len(original) == 10_000_000
    assert packed.stdout == run(*pack, input=original, **options).stdout
    assert unpacked.stdout == original
    assert packed.stderr + unpacked.stderr == b""


def test_the_demo_holds(tmp_path):
    result = run(PYTHON, ROOT / "examples/demo/demo.py", cwd=tmp_path, check=True)
    assert "Every step did what it should." in result.stdout


def test_mprotect_refuses_a_second_thread(tmp_path):
    domains = {"subject": {"protect": [str(TESTBIN / "libsubject.so")]}}
    assert run(USER, "thread").stdout == "2\n"
    result = under(tmp_path, "mprotect", domains, USER, "thread")
    assert result.stdout == os.strerror(errno.EPERM) + "\n"
    assert "unsafe: [threads-share-view]" in result.stderr
