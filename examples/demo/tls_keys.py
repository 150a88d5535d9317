# SPDX-License-Identifier: Apache-2.0
"""A TLS server with Heartbleed's bug, which leaks its key without Keywall and not with it."""

import sys
import tempfile
from pathlib import Path

from stage import ROOT, expect, heading, show, start

SERVER = str(ROOT / "build/testbin/over-read-server")
CLIENT = (sys.executable, str(ROOT / "examples/over-read/client.py"))


def leaks(run: tuple[str, ...], certificate: str, key: str) -> bool:
    with start(*run, SERVER, certificate, key) as server:
        assert server.stdout is not None
        client = show(*CLIENT, certificate, server.stdout.readline().strip())
        if client.returncode:
            server.kill()
    expect(client.returncode == server.returncode == 0, "the server over-read its heap")
    return "has leaked" in client.stdout


def over_read() -> None:
    with tempfile.TemporaryDirectory(prefix="keywall-demo-") as folder:
        certificate, key, policy = (f"{folder}/site.{end}" for end in ("crt", "key", "yaml"))
        request = ("openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc")
        show(*request, "-subj", "/CN=localhost", "-keyout", key, "-out", certificate, quiet=True)

        heading("A TLS server with an over-read, without Keywall")
        expect(leaks((), certificate, key), "the client got the private key")

        heading("The same server, with its key in a domain")
        Path(policy).write_text(f"version: 1\ndomains:\n  tls:\n    tls-keys: [{key}]\n")
        show("cat", policy)
        run = ("keywall", "run", "--policy", policy, "--")
        expect(not leaks(run, certificate, key), "the key was not there to be read")
