# SPDX-License-Identifier: Apache-2.0
"""Go's runtime goes round the monitor, so what is built with it is refused before it runs."""

import os

import pytest

from tests.support import keywall, run

SOURCE = 'package main\nimport "C"\nfunc main() { print("ran") }\n'
REASON = "is built with Go, whose runtime makes its own system calls"


@pytest.fixture(scope="module")
def go_build(tmp_path_factory):
    home = tmp_path_factory.mktemp("go")
    (home / "main.go").write_text(SOURCE)
    # The rest of the environment could name another toolchain.
    variables = {"PATH": os.defpath, "HOME": str(home)}

    def build(output, *flags):
        command = ("/usr/bin/go", "build", "-o", output, *flags, "main.go")
        run(*command, cwd=home, env=variables, check=True)
        return output

    return build


@pytest.mark.parametrize("flags", ["-buildmode=exe", "-ldflags=-s -w -buildid= -linkmode=external"])
def test_a_go_program_is_refused_by_check_and_by_run(go_build, write_policy, tmp_path, flags):
    def policy_for(program):
        return write_policy(f"version: 1\nmatch: {{programs: [{program}]}}\njit: deny")

    program = go_build(tmp_path / "program", flags)
    assert run(program, check=True).stderr == "ran"
    keywall("check", policy_for("/usr/bin/true"), check=True)

    policy = policy_for(program)
    checked = keywall("check", policy)
    assert checked.returncode == 1
    assert checked.stderr.startswith(f"{policy}:2:20: programs: {program} {REASON}")
    started = keywall("run", "--policy", policy, "--", program)
    assert started.returncode == 125
    assert started.stderr.startswith(f"keywall: {program} {REASON}")


def test_a_go_library_is_refused(go_build, write_policy, tmp_path):
    library = go_build(tmp_path / "libgo.so", "-buildmode=c-shared")
    result = keywall("check", write_policy(f"version: 1\ndomains: {{a: {{protect: {library}}}}}"))
    assert result.returncode == 1
    assert f"protect: {library} {REASON}" in result.stderr


@pytest.mark.parametrize("flags", ["-ldflags=-linkmode=external", "-ldflags=-extldflags=-static"])
def test_a_go_helper_runs_without_the_monitor(go_build, write_policy, tmp_path, flags):
    program = go_build(tmp_path / "program", flags)
    policy = write_policy(f"version: 1\ndomains: {{tls: {{tls-keys: [{program}]}}}}")
    result = keywall("run", "--policy", policy, "--", "sh", "-c", f"{program}; exit", check=True)
    assert result.stderr == "ran"


def test_a_go_child_is_refused_when_it_starts(go_build, write_policy, tmp_path):
    program = go_build(tmp_path / "program", "-ldflags=-linkmode=external")
    assert run("sh", "-c", program, check=True).stderr == "ran"
    policy = write_policy("version: 1\nchildren: inherit\njit: deny")
    result = keywall("run", "--policy", policy, "--", "sh", "-c", program)
    assert result.returncode == 125
    assert REASON in result.stderr
