# SPDX-License-Identifier: Apache-2.0
"""Function pointers that a protected library hands out. Each control runs without Keywall."""

import pytest

from tests.e2e.libraries import outcome
from tests.e2e.protected import (
    assert_stopped,
    assert_unchanged,
    assert_unchanged_until_the_secret,
    under,
)
from tests.support import TESTBIN, keywall, run

LIBRARY = TESTBIN / "libmethods.so"
USER = TESTBIN / "methods-user"


@pytest.fixture
def protected(backend, tmp_path):
    domains = {"subject": {"protect": [str(LIBRARY)]}}
    return lambda *command: under(tmp_path, backend, domains, *command)


@pytest.mark.both_places
@pytest.mark.parametrize("scenario", ["calls", "comparisons"])
def test_the_program_sees_no_difference(protected, scenario):
    assert "R_X86_64_COPY" in run("readelf", "-r", USER, check=True).stdout
    assert_unchanged(protected, USER, scenario)


@pytest.mark.both_places
def test_the_domain_closes_after_a_call_by_pointer(protected):
    assert_unchanged_until_the_secret(protected, USER, "secret")


def test_unloading_gives_the_gates_back(protected):
    assert_unchanged(protected, TESTBIN / "methods-late", "reload", LIBRARY)


@pytest.mark.both_places
def test_what_a_pointer_allocates_is_protected_unless_the_profile_says_so(protected, tmp_path):
    assert_stopped(protected(USER, "allocate", 5000), "wrote")
    (tmp_path / "profiles.d").mkdir()
    (tmp_path / "profiles.d/libmethods.so.yaml").write_text('{version: 1, allocators: ["*"]}')
    assert_unchanged(protected, USER, "allocate", 5000)
    assert_unchanged_until_the_secret(protected, USER, "secret")


@pytest.mark.needs_keys
def test_no_new_distance_spells_a_key_changing_sequence(tmp_path):
    """Wherever the stub lies, the distance to it from one of these pages begins like XRSTOR."""
    command = (TESTBIN / "methods-late", "distances", TESTBIN / "libmethods-spread.so")
    domains = {"subject": {"protect": [str(command[-1])]}}
    assert_unchanged(lambda *command: under(tmp_path, "pku", domains, *command), *command)


@pytest.mark.parametrize(("learnt", "other"), [(16, 5000), (5000, 16)])
def test_learn_notices_an_allocator_that_is_handed_out(tmp_path, learnt, other):
    draft = keywall("learn", "-o", tmp_path, "--", USER, "allocate", learnt, check=True).stdout
    assert 'allocators: ["*"]' in draft and "That is every call" in draft
    policy = tmp_path / "methods-user.yaml"
    assert keywall("run", "--policy", policy, "--", USER, "allocate", other).stdout == "x\n"


@pytest.mark.parametrize("option", ["-pnm", "-bmp", "-gif", "-targa"])
def test_djpeg_calls_libjpegs_methods(tmp_path, option):
    pixels = bytes(index * 7 % 251 for index in range(200 * 200 * 3))
    picture = tmp_path / "a.jpg"
    picture.write_bytes(run("cjpeg", input=b"P6 200 200 255\n" + pixels, text=False).stdout)
    keywall("learn", "-o", tmp_path, "--", "djpeg", picture, errors="replace", check=True)
    assert "protect: [libjpeg.so.62]" in (tmp_path / "djpeg.yaml").read_text()
    command = ("djpeg", option, picture)
    result = keywall("run", "--policy", tmp_path / "djpeg.yaml", "--", *command, text=False)
    assert outcome(result) == outcome(run(*command, text=False, check=True))
