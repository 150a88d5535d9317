# SPDX-License-Identifier: Apache-2.0
"""With the hooks and the pku back end, no executable byte outside the monitor switches keys."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from tests.e2e.protected import SECRET, USER
from tests.support import MONITOR, PYTHON, TESTBIN, background, run

PROTECTED = [f"LD_AUDIT={MONITOR}", "GLIBC_TUNABLES=glibc.rtld.optional_static_tls=4096"]
SEQUENCE = re.compile(
    rb"\x0f\x01\xef|\x0f\xae[\x28-\x2f\x68-\x6f\xa8-\xaf]|\x0f\xae[\xd0-\xd7]"
)  # The last is a WRFSBASE only after an F3 prefix.
PREFIXED = re.compile(rb"\xf3[\x26\x2e\x36\x3e\x40-\x4f\x64-\x67\xf0\xf2]*$")
HASH = "import hashlib; print(hashlib.sha256(b'abc').hexdigest()[:8])"
COMMANDS = {
    "nginx": (["/usr/sbin/nginx", "-t"], "test is successful"),
    "python3": ([PYTHON, "-S", "-c", HASH], "ba7816bf"),
    "redis-server": (["/usr/bin/redis-server", "--version"], "Redis server"),
    "curl": (["/usr/bin/curl", "-s", "file:///etc/os-release"], "Debian"),
    "node": (["/usr/bin/node", "--version"], "v"),
}


def install(daemon, programs, more=""):
    daemon.install(
        f"version: 1\nbackend: pku\nmatch: {{programs: [{', '.join(map(str, programs))}]}}\n"
        f"domains: {{subject: {{protect: [{TESTBIN}/libsubject.so]}}}}\n{more}"
    )


def stretches_of_code(pid):
    """Adjacent executable mappings count as one, since an instruction can span them."""
    stretches = []
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        span, rights = line.split()[:2]
        start, end = (int(edge, 16) for edge in span.split("-"))
        if "x" not in rights or line.endswith(("[vsyscall]", MONITOR.name)):
            continue
        assert "w" not in rights, line
        if stretches and stretches[-1][1] == start:
            start = stretches.pop()[0]
        stretches.append((start, end))
    return stretches


def sequences_in(pid):
    found = []
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for start, end in stretches_of_code(pid):
            code = os.pread(memory.fileno(), end - start, start)
            assert len(code) == end - start
            for hit in SEQUENCE.finditer(code):
                before = code[max(hit.start() - 12, 0) : hit.start()]
                if not 0xD0 <= hit[0][2] <= 0xD7 or PREFIXED.search(before):
                    found.append(hex(start + hit.start()))
    return found


def run_and_read_back(command, variables, launcher=()):
    preload = f"LD_PRELOAD={TESTBIN}/libstop-at-exit.so"
    words = [*launcher, "env", preload, *variables, *command]
    with background(*words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        state = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        assert state.si_code == os.CLD_STOPPED, process.stdout.read()
        found = sequences_in(process.pid)
        process.send_signal(signal.SIGCONT)
        output = process.stdout.read()
        assert process.wait() == 0, output
    return output, found


def test_the_reading_finds_the_sequences_of_a_program_without_keywall():
    assert len(run_and_read_back(COMMANDS["nginx"][0], [])[1]) >= 3


@pytest.mark.parametrize("name", COMMANDS)
def test_debians_programs_run_with_nothing_unguarded_under_memory_deny_write_execute(
    module_daemon, name
):
    command, expected = COMMANDS[name]
    install(module_daemon, [command[0]])
    output, found = run_and_read_back(command, PROTECTED, [TESTBIN / "deny-write-execute"])
    assert expected in output and "keywall" not in output
    assert found == []


@pytest.fixture
def user(module_daemon, public_tmp):
    program = shutil.copy(USER, public_tmp)

    def under(more):
        install(module_daemon, [program], more)
        return lambda *words: run("env", *PROTECTED, program, *words)

    return under


def test_generated_code_runs_only_if_the_policy_says_so(user):
    assert run(USER, "generate", "clean").stdout == "42\n43\n"
    refused = user("")("generate", "clean")
    assert refused.stdout == "refused\n" and "jit: inspect" in refused.stderr


def test_inspected_generated_code_runs_unless_it_holds_a_wrpkru(user):
    inspected = user("jit: inspect")
    assert inspected("generate", "clean").stdout == "42\n43\n"
    for kind in ["wrpkru", "across-pages"]:
        assert run(USER, "generate", kind).stdout == f"{SECRET}\n"
        result = inspected("generate", kind)
        assert result.stdout == "refused\n" and "key-changing sequence" in result.stderr
    assert run(USER, "generate", "writable").stdout == f"{SECRET}\n"
    result = inspected("generate", "writable")
    assert result.returncode < 0 and not result.stdout and "key-changing sequence" in result.stderr


def test_writable_code_is_served_by_turns_unless_the_unit_forbids_it(user, public_tmp):
    assert user("jit: inspect")("jit_turns").stdout == run(USER, "jit_turns").stdout
    forbidden = (TESTBIN / "deny-write-execute", "env", *PROTECTED, public_tmp / USER.name)
    assert run(*forbidden, "jit_turns").stdout == "refused\n"


def test_writable_code_is_unsafe_as_its_name_says(user):
    assert user("unsafe: [writable-code]")("generate", "writable").stdout == f"{SECRET}\n"


def test_the_programs_own_keys_work_outside_and_inside_a_domain(user):
    assert user("")("own_key").stdout == run(USER, "own_key").stdout == "1 0 1 0\n"
