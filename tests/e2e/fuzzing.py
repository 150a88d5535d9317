# SPDX-License-Identifier: Apache-2.0
"""Running a libFuzzer target of tests/fuzz."""

import re

from tests.support import TESTBIN, run


def fuzz(directory, target, seeds, size, runs, *options):
    """Fails if the fuzzer finds anything. Returns how many edges of the code it reached."""
    corpus = directory / "corpus"
    corpus.mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    options = [f"-runs={runs}", f"-max_len={size}", "-seed=1", "-timeout=60", *options]
    # This code allocates nothing, and the leak checker needs ptrace.
    command = ["env", "ASAN_OPTIONS=detect_leaks=0", TESTBIN / f"fuzz-{target}", *options, corpus]
    log = run(*command, cwd=directory, check=True, errors="replace").stderr
    summary = re.search(r"DONE +cov: (\d+).*", log)
    print(summary[0])
    return int(summary[1])
