# SPDX-License-Identifier: Apache-2.0
"""Debian's programs do the same with a library confined by its shipped profile as without."""

from functools import partial

import pytest

from tests.catalogue.libraries.driver import batches, confining, outcome_of
from tests.catalogue.libraries.entry import all_entries
from tests.catalogue.libraries.samples import make_samples

pytestmark = [pytest.mark.catalogue, pytest.mark.needs_keys, pytest.mark.timeout(900)]


def with_its_samples(entry):
    mark = pytest.mark.host_first(call=partial(make_samples, entry))
    return pytest.param(entry, id=entry.name, marks=mark)


@pytest.mark.parametrize("entry", [with_its_samples(entry) for entry in all_entries()])
def test_as_native(entry, tmp_path):
    work = tmp_path / "work"
    shipped = confining(tmp_path / "shipped", entry.library, entry.allow_syscalls)

    def compare(files):
        native = outcome_of(entry, files, work)
        confined = outcome_of(entry, files, work, shipped)
        place = f"{[file.name for file in files]}\n{confined.stderr[-3000:]}"
        for part in ("stderr", "status", "files", "stdout"):
            same = getattr(confined, part) == getattr(native, part)
            assert same, f"{part} is natively {getattr(native, part)!r:.600}\non {place}"
        return native

    good = batches(entry, "good")
    for native in map(compare, good):
        assert native.status == 0 and (native.stdout or native.files), native
    for files in batches(entry, "bad"):
        compare(files)

    # The control: the program does call the library, and does so through the gate.
    empty = confining(tmp_path / "empty", entry.library, entry.allow_syscalls, "version: 1\n")
    assert "no entry point" in outcome_of(entry, good[0], work, empty).stderr
