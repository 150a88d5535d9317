# SPDX-License-Identifier: Apache-2.0
"""Under the hooks, no honest process is killed or denied, whatever the kernel does to its pages."""

import json
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.e2e.ordinary import BOTH, USER, ZLIB
from tests.e2e.protected import SECRET
from tests.support import KEYWALL, TESTBIN, background, keywall, run

STORM = TESTBIN / "fork-storm"
CGROUP = Path("/sys/fs/cgroup/storm")
# Each step fails at times, when there is nothing to do.
SQUEEZE = f"""
    while sleep 1.5; do
        echo 64M >{CGROUP}/memory.reclaim
        echo 1 >/proc/sys/vm/compact_memory
    done 2>/dev/null
"""


def protect(daemon, program, domains=BOTH):
    policy = {"version": 1, "match": {"programs": [str(program)]}, "domains": domains}
    daemon.install(json.dumps(policy))


@contextmanager
def setting(path, value):
    before = Path(path).read_text()
    Path(path).write_text(value)
    try:
        yield
    finally:
        Path(path).write_text(before)


def counters():
    rows = dict(line.split() for line in Path("/proc/vmstat").read_text().splitlines())
    return [int(rows[name]) for name in ("pswpout", "pswpin", "pgmigrate_success")]


@pytest.fixture
def swap():
    start = "modprobe zram && echo 256M >/sys/block/zram0/disksize && mkswap /dev/zram0"
    run("sh", "-c", f"{start} && swapon /dev/zram0", check=True)
    Path("/sys/fs/cgroup/cgroup.subtree_control").write_text("+memory")
    CGROUP.mkdir()
    yield
    CGROUP.rmdir()
    run("sh", "-c", "swapoff /dev/zram0 && rmmod zram", check=True)


@pytest.mark.timeout(3000)
@pytest.mark.parametrize(
    "forks",
    [300, pytest.param(20_000, marks=[pytest.mark.long, pytest.mark.machine(kernel="6.12")])],
)
def test_forks_beside_busy_threads_with_swap_and_compaction(module_daemon, swap, tmp_path, forks):
    secret = tmp_path / "secret"
    secret.touch()
    subject = {**BOTH["subject"], "private-files": [str(secret)]}
    protect(module_daemon, STORM, {**BOTH, "subject": subject})
    before = counters()
    join = f'echo $$ >{CGROUP}/cgroup.procs && exec "$@"'
    with background("sh", "-c", SQUEEZE):
        result = run("sh", "-c", join, "-", KEYWALL, "run", "--", STORM, forks, secret)
    assert (result.returncode, result.stderr, module_daemon.events()) == (0, "", []), result
    assert all(int(rounds) > 0 for rounds in result.stdout.split())
    assert all(now > then for now, then in zip(counters(), before, strict=True))


def test_strict_overcommit_needs_no_max_size(module_daemon):
    protect(module_daemon, USER)
    with setting("/proc/sys/vm/overcommit_memory", "2"):
        assert keywall("run", "--", USER, "sizes", check=True).stdout
    assert module_daemon.events() == []


@pytest.mark.parametrize(
    "scenario", ["lower_limit as", "lock", "sandbox locked", "deny_discarding"]
)
def test_limits_hold_where_the_monitor_maps_the_heap(module_daemon, public_tmp, scenario):
    control = public_tmp / "control"
    run("cp", USER, control, check=True)
    protect(module_daemon, USER)
    words = scenario.split()
    result = keywall("run", "--", USER, *words)
    assert result.stdout + f"{SECRET}\n" == run(control, *words, check=True).stdout, result
    assert 'in domain "subject"' in result.stderr


def test_a_library_can_come_and_go_where_pages_are_sealed(module_daemon):
    protect(module_daemon, TESTBIN / "reload", ZLIB)
    assert keywall("run", "--", TESTBIN / "reload", 60, check=True).stdout == "done\n"
