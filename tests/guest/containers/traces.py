# SPDX-License-Identifier: Apache-2.0
"""All that the daemon and the hooks keep of containers."""

import json
from pathlib import Path

from tests.e2e.daemon import ask
from tests.support import run

MAPS = ("kw_containers", "kw_inner_rules", "kw_inner_set", "kw_key_users", "kw_exposures")


def traces(daemon):
    """How many entries each place has."""
    counts = {}
    for name in MAPS:
        dump = run("bpftool", "-j", "map", "dump", "name", name, check=True).stdout
        counts[name] = len(json.loads(dump))
    status = ask("status")
    counts |= {part: len(status[part]) for part in ("containers", "keys", "processes")}
    counts["files"] = len(list(Path("/run/keywall/containers").glob("*")))
    links = [link.readlink() for link in Path(f"/proc/{daemon.process.pid}/fd").iterdir()]
    counts["descriptors"] = sum("keywall" not in str(to) and to.is_dir() for to in links)
    return counts
