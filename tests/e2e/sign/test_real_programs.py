# SPDX-License-Identifier: Apache-2.0
"""Lua and bzip2 from Debian's source packages, signed and not."""

import bz2
import hashlib

import pytest

from tests.e2e import sign
from tests.guest.harness import arm64_packages
from tests.guest.harness.arm64 import Arm64Machine
from tests.tools.arm64_build import build_monitor_and_module

pytestmark = [pytest.mark.long, pytest.mark.timeout(3000)]

SIGNED = [("sign", scope) for scope in sign.SCOPES if scope != "plain"]
RUNS = [("plain", "plain"), *SIGNED, ("service", "pac-ret")]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return sign.real_programs(sign.SCOPES, tmp_path_factory.mktemp("sources"))


@pytest.fixture(scope="module")
def ran(files):
    kernel = arm64_packages.kernel("6.12")
    steps = {"load": "insmod /keywall.ko service_cpu=1"}
    for mode, scope in RUNS:
        launch = f"taskset 1 launch {mode}"
        steps[f"lua {mode} {scope}"] = f"{launch} lua-{scope} work.lua"
        steps[f"bzip2 {mode} {scope}"] = (
            f"set -e; cp manual copy; {launch} bzip2-{scope} copy; sha256sum copy.bz2;"
            f" {launch} bzip2-{scope} -d copy.bz2; cmp copy manual"
        )
    product = sign.product(build_monitor_and_module("6.12"), kernel)
    outcomes = Arm64Machine(kernel).run(files | product | sign.launcher(), steps, 2400)
    return {name: sign.Launched.of(outcome) for name, outcome in outcomes.items()}


@pytest.mark.parametrize(("mode", "scope"), RUNS[1:])
@pytest.mark.parametrize("name", ["lua", "bzip2"])
def test_the_results_are_those_of_an_ordinary_build(ran, files, name, mode, scope):
    result = ran[f"{name} {mode} {scope}"]
    assert (result.status, result.stderr, result.events) == (0, "", [])
    assert result.lines == ran[f"{name} plain plain"].lines
    assert result.enrolments[0]["covered"] == sign.signing_functions(files[f"bin/{name}-{scope}"])


def test_the_ordinary_builds_are_right(ran, files):
    assert ran["lua plain plain"].lines[0].startswith("2584\t")
    digest = hashlib.sha256(bz2.compress(files["tmp/manual"].read_bytes())).hexdigest()
    assert ran["bzip2 plain plain"].lines == [f"{digest}  copy.bz2"]
