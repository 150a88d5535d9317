# SPDX-License-Identifier: Apache-2.0
"""The peer of tls-keys: nginx's key in a helper process, by Debian's p11-kit and SoftHSM."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.e2e.tls.site import Site, children_of
from tests.support import background, run, wait_for

LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
PIN = "1234"
# OpenSSL's defaults, with the engine for nothing but the key.
SETTINGS = f"""
openssl_conf = all
[all]
engines = engines
[engines]
pkcs11 = engine
[engine]
MODULE_PATH = {LIBRARIES}/pkcs11/p11-kit-client.so
init = 1
"""


def _make_token(folder: Path, key: Path) -> tuple[str, ...]:
    """Returns the words that run a command with the token."""
    (folder / "tokens").mkdir()
    (folder / "softhsm.conf").write_text(f"directories.tokendir = {folder}/tokens\n")
    with_token = ("env", f"SOFTHSM2_CONF={folder}/softhsm.conf")
    tool = (*with_token, "softhsm2-util", "--pin", PIN, "--label", "site")
    run(*tool, "--init-token", "--free", "--so-pin", PIN, check=True)
    run(*tool, "--import", key, "--token", "site", "--id", "01", check=True)
    return with_token


@contextmanager
def serving_by_helper(site: Site) -> Iterator[tuple[int, ...]]:
    """For a site with one host, "site". Gives the helper's processes."""
    certificate, key, settings = site.hosts["site"]
    socket = site.directory / "helper"
    command = (*_make_token(site.directory, key), "p11-kit", "server", "--foreground")
    command += ("--provider", f"{LIBRARIES}/softhsm/libsofthsm2.so", "--name", str(socket))
    with background(*command, "pkcs11:token=site", stdout=subprocess.DEVNULL) as helper:
        wait_for(socket.exists, "p11-kit")
        name = f'"engine:pkcs11:pkcs11:token=site;object=site;type=private;pin-value={PIN}"'
        site.hosts["site"] = (certificate, name, settings)
        # The helper serves only its own user.
        site.main_settings = "user root; env P11_KIT_SERVER_ADDRESS;"
        (site.directory / "openssl.cnf").write_text(SETTINGS)
        variables = (
            f"P11_KIT_SERVER_ADDRESS=unix:path={socket}",
            f"OPENSSL_CONF={site.directory}/openssl.cnf",
        )
        with site.serving(("env", *variables)):
            assert site.serves_every_host()  # The worker connects at its first handshake.
            yield tuple(children_of(helper.pid))
