# SPDX-License-Identifier: Apache-2.0
"""Python's zlib and lzma with their libraries confined, beside a native run."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from tests.bench.rows import Machine, Row, in_guest
from tests.e2e.libraries import compressible
from tests.e2e.protected import under
from tests.support import PYTHON, run

DOMAINS = {"z": {"confine": ["libz.so.1"]}, "lzma": {"confine": ["liblzma.so.5"]}}
# The guest's clock gives each instruction a nanosecond.
SCRIPT = """
import lzma, sys, time, zlib
data = sys.stdin.buffer.read()
def count(name, function, argument):
    function(argument)
    start = time.perf_counter_ns()
    result = function(argument)
    print(time.perf_counter_ns() - start, name)
    return result
for name, module, options in (("zlib", zlib, {}), ("liblzma", lzma, {"preset": 1})):
    packed = count(name + ", compress", lambda data: module.compress(data, **options), data)
    assert count(name + ", decompress", module.decompress, packed) == data
"""


@in_guest(Machine("6.12", count_instructions=True))
def confined_codecs() -> Iterator[Row]:
    command = (PYTHON, "-S", "-c", SCRIPT)
    options = {"input": compressible(1 << 20), "text": False, "check": True}
    native = run(*command, **options).stdout
    with tempfile.TemporaryDirectory() as directory:
        confined = under(Path(directory), "pku", DOMAINS, *command, **options).stdout
    for bare, line in zip(native.splitlines(), confined.decode().splitlines(), strict=True):
        cost, name = line.split(" ", 1)
        yield Row(name, int(cost), "instructions", int(bare.split()[0]))
