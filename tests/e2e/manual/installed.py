# SPDX-License-Identifier: Apache-2.0
"""What the commands say of themselves, and the files that must say the same."""

import re
from functools import cache

from tests.support import BUILD, run


def install(part, prefix):
    run("cmake", "--install", BUILD / "packaging" / part, "--prefix", prefix, check=True)


@cache
def _help(*words):
    return run(BUILD / "bin" / words[0], *words[1:], "--help", check=True).stdout


def verbs():
    found = set(re.findall(r"^  (\w+) ", _help("keywall"), re.M))
    assert "run" in found
    return found


def options(*words):
    """Each option, with all of its spellings."""
    found = [names.split(",") for names in re.findall(r"^  (-\S+)", _help(*words), re.M)]
    assert ["-h", "--help"] in found
    return found


def spellings(*words):
    return {name for names in options(*words) for name in names}
