# SPDX-License-Identifier: Apache-2.0
import pytest

from tests.e2e.ordinary import HABITS
from tests.e2e.protected import threads_allowed, under


@pytest.fixture
def protected(backend, tmp_path):
    """Runs a command, and whatever it executes, by default with libhabits.so protected."""

    def start(*command, domains=HABITS, jit="deny", **options):
        policy = {"children": "inherit", "jit": jit, **(threads_allowed(backend) or {})}
        return under(tmp_path, backend, domains, *command, policy=policy, **options)

    return start
