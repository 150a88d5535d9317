# SPDX-License-Identifier: Apache-2.0
"""What it costs `keywall check` to refuse input past each of the loader's limits."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from tests.bench.rows import Row, on_host
from tests.e2e.policy.limits import PAST_A_LIMIT
from tests.support import KEYWALL, run


def refusal_cost(path: object, words: str) -> tuple[float, float]:
    """CPU milliseconds and peak megabytes. A child of this process would start with its peak."""
    result = run("/usr/bin/time", "--quiet", "--format=%U %S %M", KEYWALL, "check", path)
    if result.returncode != 1 or words not in result.stderr:
        raise AssertionError(f"not refused for {words}: {result.stderr[-500:]}")
    user, system, kibibytes = map(float, result.stderr.splitlines()[-1].split())
    return (user + system) * 1000, kibibytes * 1024 / 1e6


@on_host
def refusals() -> Iterator[Row]:
    for shape, (words, make) in PAST_A_LIMIT.items():
        with tempfile.TemporaryDirectory() as directory:
            time, memory = refusal_cost(make(Path(directory)), words)
        yield Row(f"{shape}, CPU time", time, "ms", target="< 1000")
        yield Row(f"{shape}, peak memory", memory, "MB", target="< 100")
