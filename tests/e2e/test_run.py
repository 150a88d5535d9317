# SPDX-License-Identifier: Apache-2.0
"""keywall run --policy: the command behaves as if it ran alone, or doesn't run at all."""

import json
import os
import pty
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support import KEYWALL, PYTHON, background, keywall, run, wait_for

POLICY = """\
version: 1
domains:
  db:
    protect: [libsqlite3.so.0]
    outside: read-only
"""
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


@pytest.fixture
def under(write_policy):
    """The words that come before a command."""
    return [KEYWALL, "run", "--policy", write_policy(POLICY), "--"]


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def test_streams_arguments_and_status_pass_through(under):
    script = "import sqlite3, sys; print(input(), sys.argv[1:]); sys.exit(42)"
    result = run(*under, PYTHON, "-c", script, "[a,b]", "", "--", "--help", input="in\n")
    assert (result.returncode, result.stderr) == (42, "")
    assert result.stdout == "in ['[a,b]', '', '--', '--help']\n"


SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "latin-1 comment": lambda text: (text + "# caf\u00e9").encode("latin-1"),
    "markers": lambda text: f"%YAML 1.2\n---\n{text}...\n---\n".encode(),
    "merge": lambda text: text.replace(
        "outside: read-only", "<<: [&a {outside: read-only, protect: x}, *a, {outside: no-access}]"
    ).encode(),
    "json": lambda _: json.dumps(
        {"version": 1, "domains": {"db": {"protect": ["libsqlite3.so.0"], "outside": "read-only"}}},
        indent="\t",
    ).encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_policy_means_the_same_however_it_was_saved(tmp_path, form):
    path = tmp_path / "p.yaml"
    path.write_bytes(SAVED_AS[form](POLICY))
    result = keywall("run", "--policy", path, "sh", "-c", f"'{KEYWALL}' domains --json $$; :")
    (domain,) = json.loads(result.stdout)["processes"][0]["domains"]
    assert (domain["outside"], domain["libraries"]) == ("read-only", ["libsqlite3.so.0"])


def test_the_command_inherits_what_it_would_alone(under):
    def prepare():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        os.close(0)

    for command in (
        ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"],
        ["grep", "open files", "/proc/self/limits"],
        ["ls", "/proc/self/fd"],
    ):
        alone = run(*command, preexec_fn=prepare, check=True)
        assert run(*under, *command, preexec_fn=prepare, check=True).stdout == alone.stdout


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGRTMIN + 2])
def test_a_signal_reaches_the_command_and_its_death_is_ours(under, number):
    with background(
        *under,
        *("sh", "-c", 'echo "$KEYWALL_RUNTIME_DIR"; exec sleep 600'),
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
        **PIPES,
    ) as process:
        directory = Path(process.stdout.readline().strip())
        assert (directory / "admin.sock").is_socket()
        process.send_signal(number)
        assert process.wait() == -number
    assert not directory.exists()


def test_stop_continue_and_kill_reach_the_command(under):
    script = 'echo $$ "$KEYWALL_RUNTIME_DIR"; exec sleep 600'
    with background(*under, "sh", "-c", script, process_group=0, **PIPES) as process:
        child, directory = process.stdout.readline().split()
        process.send_signal(signal.SIGTSTP)
        wait_for(lambda: state_of(child) == state_of(process.pid) == "T")
        process.send_signal(signal.SIGCONT)
        wait_for(lambda: state_of(child) != "T")
        process.kill()
        wait_for(lambda: state_of(child) == "Z")
    shutil.rmtree(directory)


COUNT_INTERRUPTS = """
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGUSR1])
print(flush=True)
while (info := signal.sigwaitinfo([signal.SIGINT, signal.SIGUSR1])).si_signo == signal.SIGINT:
    print("from", info.si_pid, flush=True)
"""


def test_a_terminal_signal_arrives_once(under):
    master, terminal = pty.openpty()
    with background(
        *("setsid", "--ctty", *under, PYTHON, "-c", COUNT_INTERRUPTS),
        stdin=terminal,
        stdout=subprocess.PIPE,
    ) as process:
        process.stdout.readline()
        # While keywall is stopped, the command takes the terminal's: a second couldn't merge.
        process.send_signal(signal.SIGSTOP)
        wait_for(lambda: state_of(process.pid) == "T")
        os.write(master, b"\x03")
        assert process.stdout.readline() == "from 0\n"
        process.send_signal(signal.SIGUSR1)
        process.send_signal(signal.SIGCONT)
        assert process.stdout.read() == ""
    os.close(master)
    os.close(terminal)


def test_a_pipe_closes_when_the_command_closes_it(under):
    with background(*under, "sh", "-c", "exec >&-; read line", **PIPES) as process:
        assert process.stdout.read() == ""
        process.stdin.write("\n")
        process.stdin.close()
        assert process.wait() == 0


def test_a_library_that_never_loads_is_named(under):
    result = run(*under, "true", check=True)
    assert "libsqlite3.so.0 was never loaded" in result.stderr


def test_a_script_runs_with_its_interpreter_protected(under, tmp_path):
    script = tmp_path / "script"
    script.write_text(f"#! {PYTHON} -I\nimport sqlite3\nprint('ran')\n")
    script.chmod(0o755)
    result = run(*under, script)
    assert (result.returncode, result.stdout, result.stderr) == (0, "ran\n", "")


def assert_refused(result, words, status=125):
    assert (result.returncode, result.stdout) == (status, "")
    (line,) = result.stderr.splitlines()
    assert words in line


def test_a_program_that_would_skip_the_monitor_is_refused(under, tmp_path):
    echo = Path("/usr/bin/echo").read_bytes()
    for name, contents, mode, words in (
        ("set-uid", echo, 0o4755, "set-uid"),
        ("arm64", echo[:18] + b"\xb7\0" + echo[20:], 0o755, "another architecture"),
        ("script", b"#!/sbin/ldconfig\n", 0o755, "statically linked"),
        ("text", b"echo ran\n", 0o755, "neither an ELF program"),
        ("loop", f"#!{tmp_path}/loop\n".encode(), 0o755, "too many scripts"),
    ):
        (tmp_path / name).write_bytes(contents)
        (tmp_path / name).chmod(mode)
        assert_refused(run(*under, tmp_path / name, "ran"), words)
    assert_refused(run(*under, "no-such-command"), "not found", 127)
    assert_refused(run(*under, "/etc/passwd"), "not executable", 126)


def test_a_missing_library_is_refused_until_the_search_path_has_it(write_policy, tmp_path):
    library = next(Path("/usr/lib").glob("*/libsqlite3.so.0")).read_bytes()
    (tmp_path / "libprivate.so.0").write_bytes(library.replace(b"libsqlite3.so", b"libprivate.so"))
    policy = write_policy(POLICY.replace("sqlite3", "private"))
    command = ("run", "--policy", policy, "--", "echo", "ran")
    assert_refused(keywall(*command), f"{policy}:4:15: protect: can't find")
    assert keywall(*command, env={**os.environ, "LD_LIBRARY_PATH": str(tmp_path)}).stdout == "ran\n"


def test_a_missing_monitor_is_refused(under, tmp_path):
    (tmp_path / "bin").mkdir()
    alone = shutil.copy(KEYWALL, tmp_path / "bin")
    assert_refused(run(alone, *under[1:], "echo", "ran"), "the monitor is not usable")
