# SPDX-License-Identifier: Apache-2.0
"""The SDK: its gate, a request, allocation, and a call on the mprotect back end."""

import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tests.bench.rows import Machine, Row, in_guest, on_host
from tests.support import MONITOR, TESTBIN, keywall, run


def measure(what: str, backend: str) -> tuple[float, float]:
    """The cost with Keywall, and the baseline's."""
    with tempfile.TemporaryDirectory() as directory:
        policy = Path(directory, "bench.yaml")
        domains = {"bench": {"sdk": "program"}}
        policy.write_text(json.dumps({"version": 1, "backend": backend, "domains": domains}))
        result = keywall("run", "--policy", policy, "--", TESTBIN / "sdk-bench", what, check=True)
    cost, baseline = map(float, result.stdout.split())
    return cost, baseline


@in_guest(Machine("6.12", count_instructions=True))
def gate() -> Iterator[Row]:
    cost, plain_call = measure("gate", "pku")
    yield Row(
        "sdk gate, beyond a plain call", round(cost - plain_call), "instructions", target="<= 50"
    )
    cost, plain_call = measure("narrow_gate", "pku")
    yield Row("sdk gate, trimming a narrow result", round(cost - plain_call), "instructions")
    listing = run("objdump", "--disassemble=kw_strict_gate_0", MONITOR, check=True).stdout
    usual_path = re.split(r"\bret\b", listing)[0]
    yield Row("sdk gate", usual_path.count("wrpkru"), "WRPKRU", target="== 2")


@on_host
def calls() -> Iterator[Row]:
    cost, health = measure("request", "auto")
    yield Row("domain request, against a health call", cost, "cycles", health, "< 2x")
    cost, glibc = measure("allocation", "auto")
    yield Row("kw_alloc and kw_free, against malloc and free", cost, "cycles", glibc, "<= 1.5x")
    cost, helper = measure("vault", "mprotect")
    yield Row("vault call on mprotect, against a helper process", cost, "cycles", helper, "<= 0.5x")
