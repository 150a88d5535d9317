# SPDX-License-Identifier: Apache-2.0
"""The guest is the machine that the other tests take it for."""

import os
import socket
from pathlib import Path

import pytest

from tests.support import cpu_has, run


def test_has_protection_keys():
    assert cpu_has("ospke")


def test_bpf_is_an_active_security_module():
    assert "bpf" in Path("/sys/kernel/security/lsm").read_text().split(",")
    assert Path("/sys/kernel/btf/vmlinux").exists()


def test_has_two_cpus():
    assert os.cpu_count() == 2


def test_loopback_is_the_only_network():
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(server.getsockname()) as client,
    ):
        assert client.getpeername() == server.getsockname()


def test_debians_modules_load():
    run("modprobe", "crc8", check=True)
    assert Path("/sys/module/crc8").exists()
    run("rmmod", "crc8", check=True)


@pytest.mark.machine(kernel="6.1")
def test_a_marker_picks_the_kernel():
    assert os.uname().release.startswith("6.1.")
