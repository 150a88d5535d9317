# SPDX-License-Identifier: Apache-2.0
"""Runs the loader's libFuzzer target under ASan and UBSan."""

import re

import pytest

from tests.e2e.policy import corpus
from tests.support import ROOT, TESTBIN, run
from tests.tools.build import build

SOURCE = ROOT / "tests/fuzz/policy"
RUNS = 300_000  # About five minutes of one core.


@pytest.mark.long
@pytest.mark.timeout(3600)
def test_fuzzing_finds_nothing(tmp_path):
    build(["policy_fuzzer"], jobs=1)
    texts = [*corpus.GOOD, *corpus.BAD, *corpus.PARSER_ONLY.values()]
    seeds = [text.encode() for text in texts] + [texts[0].encode(f"utf-{n}") for n in (16, 32)]
    found = tmp_path / "corpus"
    found.mkdir()
    for number, seed in enumerate(seeds):
        (found / str(number)).write_bytes(seed)

    options = [f"-runs={RUNS}", "-max_len=512", "-seed=1", "-timeout=60"]
    options += ["-malloc_limit_mb=100", f"-dict={SOURCE}/policy.dict"]
    # The leak checker needs ptrace. Stacks are costly, and a rerun of the input gives them.
    environment = "ASAN_OPTIONS=detect_leaks=0:malloc_context_size=0"
    command = ["env", environment, TESTBIN / "fuzz-policy", *options, found, SOURCE / "corpus"]
    log = run(*command, cwd=tmp_path, check=True, errors="replace").stderr
    summary = re.search(rf"#{RUNS}\s+DONE +cov: (\d+).*", log)
    print(summary[0])
    assert int(summary[1]) > 3000
