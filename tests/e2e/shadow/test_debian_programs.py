# SPDX-License-Identifier: Apache-2.0
"""Lua and bzip2 give the same results with a shadow stack as their ordinary builds do."""

import shlex

import pytest

from tests.e2e.shadow.debian_programs import PROGRAMS
from tests.support import ROOT, cpu_has, run

pytestmark = [pytest.mark.long, pytest.mark.timeout(1800)]
variants = pytest.mark.parametrize("variant", ["char", "strong", "all", "strict"])


def output(program, *command, **options):
    return run(*command, cwd=program.tree, text=False, check=True, **options).stdout


def protected_output(program, variant, *arguments):
    """The builds would take too long in a guest, so only the run goes there."""
    command = program.command(variant, *arguments)
    if not cpu_has("ospke"):
        script = f"cd {shlex.quote(str(program.tree))} && {shlex.join(command)}"
        command = [ROOT / "dev", "guest", script]
    return output(program, *command)


@variants
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_results_are_the_same(name, variant):
    program = PROGRAMS[name]
    expected = output(program, program.build("plain"), *program.workload)
    assert len(expected) > 100
    assert protected_output(program, variant, *program.workload) == expected
    assert output(program, program.build(variant), *program.workload) == expected


@variants
def test_bzip2_unpacks_its_samples(variant):
    program, samples = PROGRAMS["bzip2"], ("sample1", "sample2", "sample3")
    unpacked = protected_output(program, variant, "-dc", *(f"{one}.bz2" for one in samples))
    assert unpacked == b"".join((program.tree / f"{one}.ref").read_bytes() for one in samples)


@pytest.mark.parametrize("variant", ["all", "strict"])
@pytest.mark.parametrize(
    "flags",
    [
        "-O0",
        "-O1",
        "-Os -fPIC -fno-plt -fcf-protection",
        "-O3 -flto",
        "-fno-omit-frame-pointer -fstack-protector-all",
        "-fexceptions -fnon-call-exceptions -fzero-call-used-regs=used",
    ],
)
def test_no_option_brings_a_false_alarm(variant, flags):
    """The meter stands in for the monitor, and aborts on a mismatch."""
    lua = PROGRAMS["Lua"]
    checked = output(
        lua, lua.build(variant, *flags.split()), *lua.workload, env={"METER": "writes"}
    )
    assert checked == output(lua, lua.build("plain"), *lua.workload)
