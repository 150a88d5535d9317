# SPDX-License-Identifier: Apache-2.0
"""What a program does with OpenSSL itself either works as before, or is refused with the reason."""

from pathlib import Path

import pytest

from tests.e2e.tls.site import FOR_CTYPES
from tests.support import PYTHON, run


@pytest.fixture
def use(site, backend, session_keys):
    """use(name) gives the output of user.py without Keywall, and its result under it."""

    def use(name):
        user = Path(__file__).with_name("user.py")
        command = (PYTHON, "-I", user, name, *site.add("site", "rsa"))
        under = site.under(backend, session_keys, **FOR_CTYPES)
        return run(*command, check=True).stdout, run(*under, *command, check=True)

    return use


@pytest.mark.parametrize("name", ["copy", "own_library_context", "own_cryptography"])
def test_it_gives_the_native_result(use, name):
    native, result = use(name)
    assert "True" in native and "False" not in native
    assert (result.stdout, result.stderr) == (native, "")


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("older_interface", "was refused the private half of a key"),
        ("key_from_memory", "it came from memory or a socket"),
    ],
)
def test_a_refusal_gives_the_true_reason(use, name, reason):
    native, result = use(name)
    assert (native, result.stdout) == ("True\n", "False\n")
    assert reason in result.stderr
