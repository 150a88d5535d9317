# SPDX-License-Identifier: Apache-2.0
"""The whole stack: keywalld, its hooks, the monitor, and programs started by `keywall run`."""

import shutil
import signal

import pytest

from tests.guest.hooks.driver import results, waiting
from tests.support import KEYWALL, MONITOR, PYTHON, TESTBIN, keywall, run

RUN = (KEYWALL, "run", "--")
# The probe makes these calls with its own instructions, so only the hooks can see them.
RAW_CODE = ("map-anonymous=rwx", "protect-anonymous=rx", "map-library=rx", "map-memfd=sealed")

STRAY_WRITE = """
import ctypes
sqlite = ctypes.CDLL("libsqlite3.so.0")
sqlite.sqlite3_open(b":memory:", ctypes.byref(block := ctypes.c_void_p()))
print(len(ctypes.string_at(block, 8)), flush=True)
ctypes.memset(block, 1, 8)
"""


def policy_for(program, library, *extra):
    domains = f"domains: {{db: {{protect: [{library}], outside: read-only}}}}"
    return "\n".join(["version: 1", f"match: {{programs: [{program}]}}", domains, *extra])


def verdicts(daemon):
    return [(event["outcome"], event["cause"]) for event in daemon.events()]


@pytest.fixture
def probe(system_daemon, public_tmp):
    path = shutil.copy(TESTBIN / "hook_probe", public_tmp)
    system_daemon.install(policy_for(path, "libz.so.1"))
    return path


@pytest.mark.parametrize("backend", ["pku", "mprotect"])
def test_a_violation_in_python_appears_in_the_events(system_daemon, public_tmp, backend):
    python = shutil.copy(PYTHON, public_tmp)
    command = (python, "-I", "-S", "-c", STRAY_WRITE)
    assert run(*command, check=True).stdout == "8\n"

    system_daemon.install(policy_for(python, "libsqlite3.so.0", f"backend: {backend}"))
    result = run(*RUN, *command)
    assert (result.returncode, result.stdout) == (-signal.SIGSEGV, "8\n"), result.stderr
    (event,) = system_daemon.events()
    assert (event["policy"], event["domain"], event["cause"]) == ("policy", "db", "write")


def test_no_other_policy_is_tried_on_a_program_that_an_installed_one_matches(system_daemon, probe):
    policy = system_daemon.policies / "policy.yaml"
    for verb in (("run", "--policy", policy), ("learn",)):
        result = keywall(*verb, "--", probe)
        assert result.returncode and 'the installed policy "policy" matches' in result.stderr
    keywall("run", "--policy", policy, "--", TESTBIN / "hook_probe", check=True)


def test_a_program_makes_no_code_behind_the_monitors_back(system_daemon, probe):
    assert results(TESTBIN / "hook_probe", *RAW_CODE, env={}) == ["ok"] * len(RAW_CODE)
    assert system_daemon.events() == []
    assert results(*RUN, probe, *RAW_CODE, "create=io_uring", env={}) == ["EACCES"] * 4 + ["EPERM"]
    causes = ["writable-code", *["unvetted-code"] * 3, "kernel-route"]
    assert verdicts(system_daemon) == [("denial", cause) for cause in causes]


def test_the_hooks_hold_after_kill_9_and_the_next_daemon_recovers(system_daemon, probe):
    with waiting(*RUN, probe, "wait", *RAW_CODE, env={}) as (pid, finish):
        (before,) = system_daemon.processes()
        assert (before["pid"], before["backend"]) == (pid, "pku")
        system_daemon.kill()

        bare = run(probe, "grant")
        assert (bare.returncode, bare.stdout) == (127, "")
        monitored = {"LD_AUDIT": str(MONITOR)}
        assert results(probe, *RAW_CODE, env=monitored) == ["EACCES"] * len(RAW_CODE)

        system_daemon.start()
        assert system_daemon.processes() == [before]
        assert verdicts(system_daemon)[0] == ("denial", "no-monitor")
        assert finish() == ["EACCES"] * len(RAW_CODE)
    assert system_daemon.processes() == []


def test_a_stopped_daemon_blocks_no_exec_and_opens_no_guard(system_daemon, probe):
    system_daemon.process.send_signal(signal.SIGSTOP)
    assert results(TESTBIN / "hook_probe", *RAW_CODE, env={}) == ["ok"] * len(RAW_CODE)
    assert results(*RUN, probe, *RAW_CODE, env={}) == ["EACCES"] * len(RAW_CODE)
    assert run(probe, "grant").returncode == 127

    system_daemon.process.send_signal(signal.SIGCONT)
    assert len(verdicts(system_daemon)) == len(RAW_CODE) + 1
    system_daemon.process.terminate()
    assert system_daemon.process.wait() == 0
    assert results(*RUN, probe, *RAW_CODE, env={}) == ["EACCES"] * len(RAW_CODE)
    assert run(probe, "grant").returncode == 127


def test_protection_follows_the_program_and_leaves_its_children(system_daemon, probe):
    other = f"exec={TESTBIN / 'hook_probe'}"
    steps = (RAW_CODE[0], "fork", f"exec={probe}", RAW_CODE[0], "fork", other, RAW_CODE[0])
    assert results(*RUN, probe, *steps, env={}) == ["EACCES", "EACCES", "ok"]
    system_daemon.install(policy_for(probe, "libz.so.1", "children: inherit"))
    assert results(*RUN, probe, *steps, env={}) == ["EACCES"] * 3

    (system_daemon.policies / "policy.yaml").unlink()
    keywall("reload", check=True)
    assert results(probe, *steps, env={}) == ["ok"] * 3
