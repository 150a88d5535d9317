# SPDX-License-Identifier: Apache-2.0
"""Which kernels DKMS tries to build the module for. Its tree is private, and nothing is built."""

import pytest

from tests.support import ROOT, run

SKIPPED = 77
KNOWN = ["6.1.0-28-amd64", "6.12.43+deb12-amd64", "7.3.1+deb13-amd64"]
OTHERS = ["5.10.0-33-amd64", "6.2.16", "6.10.11+bpo-amd64", "6.13.0", "6.120.0", "16.1.0", "7.0.0"]


@pytest.mark.parametrize("release", KNOWN + OTHERS)
def test_dkms_skips_the_kernels_that_the_module_refuses(release, tmp_path):
    for name in ("sources/keywall-1", "tree", "modules", "headers/include"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "headers/Makefile").write_text(f"modules clean:\n\ttouch {tmp_path}/tried\n")
    settings = (ROOT / "packaging/dkms/dkms.conf").read_text().replace("#MODULE_VERSION#", "1")
    (tmp_path / "sources/keywall-1/dkms.conf").write_text(settings)
    (tmp_path / "sources/keywall-1/Kbuild").touch()
    places = ["--sourcetree", tmp_path / "sources", "--dkmstree", tmp_path / "tree"]
    places += ["--installtree", tmp_path / "modules", "--kernelsourcedir", tmp_path / "headers"]
    result = run("dkms", "build", "keywall/1", "-k", release, "-a", "x86_64", *places)
    assert (result.returncode == SKIPPED) == (release in OTHERS), result.stdout + result.stderr
    assert (tmp_path / "tried").exists() == (release in KNOWN)
