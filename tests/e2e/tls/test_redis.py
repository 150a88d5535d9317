# SPDX-License-Identifier: Apache-2.0
"""Debian's redis-server, whose jemalloc needs more static TLS than an auditor leaves."""

from tests.support import run


def test_redis_starts_with_jemalloc_even_from_an_empty_environment(site, backend):
    command = ("/usr/bin/redis-server", "--version")
    under = site.under(backend, children="inherit")
    assert "malloc=jemalloc" in run(*under, *command, check=True).stdout
    assert "malloc=jemalloc" in run(*under, "env", "-i", *command, check=True).stdout
