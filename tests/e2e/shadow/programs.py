# SPDX-License-Identifier: Apache-2.0
"""Running the programs of this folder with a shadow stack, and telling how they ended."""

import json
import os
import re
import signal

import pytest

from tests.support import BUILD, TESTBIN, keywall

KEYWALL_GCC = BUILD / "bin/keywall-gcc"
DIVERT = TESTBIN / "divert-all"
LIBRARY = TESTBIN / "libshadowed.so"
ENVIRONMENT = {**os.environ, "LIBRARY": str(LIBRARY)}
DIVERTED = (42, "diverted\n")


def in_the_guest_too(test):
    return pytest.mark.both_places(pytest.mark.machine(kernel="6.12")(test))


def shadow_policy(directory, **more):
    path = directory / "shadow.yaml"
    path.write_text(json.dumps({"version": 1, "return-addresses": "shadow", **more}))
    return path


def shadowed(directory, *command, policy=None, **options):
    options.setdefault("env", ENVIRONMENT)
    path = shadow_policy(directory, **(policy or {}))
    return keywall("run", "--policy", path, "--", *command, **options)


def assert_stopped(result, words):
    assert result.returncode == -signal.SIGSEGV and "diverted" not in result.stdout, result
    assert re.fullmatch(rf"keywall: \S+\[\d+\] {words} from \S+\+0x\w+\n", result.stderr), result
