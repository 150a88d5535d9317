# SPDX-License-Identifier: Apache-2.0
"""What a container is lent loads in an image of Debian 12, whichever release built it."""

import re

import pytest

from tests.support import BUILD, run

NEWEST = {"GLIBC": (2, 36), "OPENSSL": (3, 0)}


@pytest.mark.parametrize("file", ["keywall-tls-provider.so", "keywall-runtime"])
def test_it_needs_nothing_newer(file):
    text = run("readelf", "--version-info", BUILD / "lib/keywall" / file, check=True).stdout
    needs = re.findall(r"Name: (GLIBC|OPENSSL)_(\d+)\.(\d+)", text)
    assert needs
    assert [need for need in needs if tuple(map(int, need[1:])) > NEWEST[need[0]]] == []
