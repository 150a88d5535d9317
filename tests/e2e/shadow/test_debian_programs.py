# SPDX-License-Identifier: Apache-2.0
"""Lua and bzip2 give the same results with a shadow stack as their ordinary builds do."""

import pytest

from tests.e2e.shadow.debian_programs import PROGRAMS
from tests.e2e.shadow.programs import needs_keys, shadowed
from tests.support import run

pytestmark = [pytest.mark.long, pytest.mark.timeout(1800), needs_keys]
variants = pytest.mark.parametrize("variant", ["char", "strong", "all", "strict"])


@variants
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_results_are_the_same(backend, tmp_path, name, variant):
    program = PROGRAMS[name]
    plain, covered = program.build("plain"), program.build(variant)
    options = {"cwd": program.tree, "text": False, "check": True}
    expected = run(plain, *program.workload, **options).stdout
    assert len(expected) > 100
    assert shadowed(tmp_path, covered, *program.workload, **options).stdout == expected
    assert run(covered, *program.workload, **options).stdout == expected


@variants
def test_bzip2_unpacks_its_samples(backend, tmp_path, variant):
    program, tree = PROGRAMS["bzip2"].build(variant), PROGRAMS["bzip2"].tree
    for sample in ("sample1", "sample2", "sample3"):
        result = shadowed(tmp_path, program, "-dc", tree / f"{sample}.bz2", text=False, check=True)
        assert result.stdout == (tree / f"{sample}.ref").read_bytes()
