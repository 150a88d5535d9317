# SPDX-License-Identifier: Apache-2.0
"""The draft that `learn --confine` makes from one file runs the program on others, unedited."""

from functools import partial

import pytest

from tests.catalogue.libraries.driver import batches, outcome_of
from tests.catalogue.libraries.samples import make_samples
from tests.catalogue.libraries.unshipped import UNSHIPPED
from tests.support import KEYWALL, ROOT

pytestmark = [pytest.mark.catalogue, pytest.mark.needs_keys, pytest.mark.timeout(900)]


def with_its_samples(entry):
    mark = pytest.mark.host_first(call=partial(make_samples, entry))
    return pytest.param(entry, id=entry.name, marks=mark)


@pytest.mark.parametrize("entry", [with_its_samples(entry) for entry in UNSHIPPED])
def test_a_draft_serves_other_files(entry, tmp_path):
    assert not (ROOT / f"policies/profiles/{entry.library}.yaml").exists()
    work, draft = tmp_path / "work", tmp_path / "draft"
    good = batches(entry, "good")
    (seen,) = (files for files in good if files[0].name == entry.samples[0].name)
    learn = [str(KEYWALL), "learn", "--confine", entry.library, "-o", str(draft), "--"]
    learnt = outcome_of(entry, seen, work, learn)
    assert learnt.status == 0, learnt.stderr
    (policy,) = draft.glob("*.yaml")
    assert "allow-syscalls" not in policy.read_text()

    confining = [str(KEYWALL), "run", "--policy", str(policy), "--"]
    for files in good + batches(entry, "bad"):
        native = outcome_of(entry, files, work)
        confined = outcome_of(entry, files, work, confining)
        is_same = confined == native
        assert is_same, f"{files[0].name}: status {confined.status}\n{confined.stderr[-3000:]}"
        assert files not in good or (native.status == 0 and (native.stdout or native.files))
