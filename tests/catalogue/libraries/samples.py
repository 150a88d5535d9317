# SPDX-License-Identifier: Apache-2.0
"""Makes the samples on the host, where that is quick, and keeps them in the build folder."""

import random
import shutil
import tempfile
from pathlib import Path

from tests.support import BUILD, run

SAMPLES = BUILD / "catalogue"


def _content(sample):
    if callable(sample.make):
        return sample.make()
    with tempfile.TemporaryDirectory() as folder:
        for other in sample.needs:
            Path(folder, other.name).write_bytes(_content(other))
        return run("sh", "-ec", sample.make, cwd=folder, text=False, check=True).stdout


def _damaged(content, generator):
    changed = bytearray(content)
    # Half of the files are hit near their start, where the headers are.
    reach = generator.choice([len(content), min(len(content), 200)])
    for _ in range(generator.randint(1, 4)):
        changed[generator.randrange(reach)] ^= generator.randrange(1, 256)
    return changed


def make_samples(entry):
    """Fills the folders good, bad and beside. A sample's name is the seed of its changes."""
    home = SAMPLES / entry.name
    shutil.rmtree(home, ignore_errors=True)
    for kind in ("good", "bad", "beside"):
        (home / kind).mkdir(parents=True)
    for sample in entry.beside:
        (home / "beside" / sample.name).write_bytes(_content(sample))
    for sample in entry.samples:
        content = _content(sample)
        assert content, f"the sample {sample.name} is empty"
        (home / "good" / sample.name).write_bytes(content)
        if entry.encodes:
            continue
        generator = random.Random(sample.name)
        for number in range(sample.damaged):
            (home / f"bad/damaged{number}-{sample.name}").write_bytes(_damaged(content, generator))
        for number in range(sample.truncated):
            start = content[: generator.randrange(1, len(content))]
            (home / f"bad/short{number}-{sample.name}").write_bytes(start)
