# SPDX-License-Identifier: Apache-2.0
"""Under `reads: lent`, a program can give libwebp its pixels in each way that it can natively."""

import pytest

from tests.e2e.protected import under
from tests.support import TESTBIN, run


@pytest.mark.needs_keys
def test_pictures_encode_as_they_do_natively(tmp_path):
    native = run(TESTBIN / "webp-pictures", check=True).stdout
    assert len(set(native.splitlines())) == 6 and native.endswith("too large 0 1\n")
    domains = {"webp": {"confine": ["libwebp.so.7"], "reads": "lent"}}
    result = under(tmp_path, "pku", domains, TESTBIN / "webp-pictures")
    assert (result.returncode, result.stderr, result.stdout) == (0, "", native)
