# SPDX-License-Identifier: Apache-2.0
"""Entries that do the same with `reads: lent`, under a policy that accepts only the level full."""

import json
import os
import shutil

import pytest

from tests.catalogue.libraries.driver import batches, outcome_of
from tests.catalogue.libraries.entry import all_entries
from tests.catalogue.libraries.test_libraries import with_its_samples
from tests.guest.system import running_daemon
from tests.support import KEYWALL

pytestmark = [
    pytest.mark.catalogue,
    pytest.mark.guest_only,
    pytest.mark.machine(kernel="6.12"),
    pytest.mark.timeout(900),
]

# With the program that each runs.
AT_FULL = {
    "libz-python3": "python3",
    "libz-git": "git",
    "liblzma-python3": "python3",
    "liblzma-bsdcat": "bsdcat",
    "libbz2-python3": "python3",
    "libbz2-bsdcat": "bsdcat",
    "libzstd-bsdcat": "bsdcat",
    "libzstd-bsdtar-c": "bsdtar",
    "libbrotlidec-woff2_decompress": "woff2_decompress",
    "libexpat-python3": "python3",
    "libwebp-Pillow": "python3",
}
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


@pytest.mark.parametrize(
    "entry", [with_its_samples(one) for one in all_entries() if one.name in AT_FULL]
)
def test_at_full(entry, public_tmp):
    work = public_tmp / "work"
    runs = [*batches(entry, "good"), *batches(entry, "bad")]

    def outcomes(*prefix):
        words = ["chmod", "-R", "a+rwX", ".", ";", *NOBODY, *prefix]
        (public_tmp / "run").write_text(f'{" ".join(words)} "$@"')
        return [outcome_of(entry, files, work, ["sh", str(public_tmp / "run")]) for files in runs]

    native = outcomes()
    assert native[0].status == 0, native[0]
    program = os.path.realpath(shutil.which(AT_FULL[entry.name], path="/usr/bin"))
    domain = {"confine": [entry.library], "reads": "lent", "on-violation": "fail"}
    policy = {"version": 1, "match": {"programs": [program]}, "min-level": "full"}
    with running_daemon() as daemon:
        daemon.install(json.dumps({**policy, "domains": {"library": domain}}))
        confined = outcomes(str(KEYWALL), "run", "--")
        assert [one.stderr for one in confined] == [one.stderr for one in native]
        assert confined == native
        assert not daemon.events()
