# SPDX-License-Identifier: Apache-2.0
"""The loader takes input up to each limit, and refuses what is past it."""

import resource

import pytest

from tests.e2e.policy.corpus import top
from tests.e2e.policy.limits import MIB, PAST_A_LIMIT, too_many_policies
from tests.support import keywall


def limit_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (100_000_000, 100_000_000))


@pytest.mark.parametrize("shape", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_in_bounded_memory(tmp_path, shape):
    words, make = PAST_A_LIMIT[shape]
    result = keywall("check", make(tmp_path), preexec_fn=limit_memory)
    assert result.returncode == 1
    assert words in result.stderr


def padded(size):
    return top("jit: deny").ljust(size, "\n")


def nested(levels):
    return top(f"jit: deny\n$schema: {'[' * (levels - 1)}{']' * (levels - 1)}")


def with_nodes(count):
    return top(f"jit: deny\n$schema: [{'a,' * (count - 7)}]")


@pytest.mark.parametrize(("make", "limit"), [(padded, MIB), (nested, 32), (with_nodes, 100_000)])
def test_a_limit_is_exact(write_policy, make, limit):
    keywall("check", write_policy(make(limit)), check=True, preexec_fn=limit_memory)
    assert "limit" in keywall("check", write_policy(make(limit + 1))).stderr


def test_ten_thousand_policies_load(tmp_path):
    too_many_policies(tmp_path)
    (tmp_path / "p.yaml").chmod(0o644)
    (tmp_path / "p.yaml").unlink()
    assert keywall("check", tmp_path, check=True).stdout == "10000 policies, no errors\n"
