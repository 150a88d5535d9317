# SPDX-License-Identifier: Apache-2.0
"""The system daemon and its hooks, as the guest's tests use them."""

import shutil
from pathlib import Path

from tests.support import run, wait_for

PINS = Path("/sys/fs/bpf/keywall")


def attached_hooks():
    """How many copies of the hooks the kernel holds."""
    return run("bpftool", "prog", "show", check=True).stdout.count("name kw_match ")


def remove_pins():
    """With no daemon running, this detaches the hooks. The kernel does that a little later."""
    shutil.rmtree(PINS, ignore_errors=True)
    wait_for(lambda: not attached_hooks(), "the hooks to go")
