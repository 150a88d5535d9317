# SPDX-License-Identifier: Apache-2.0
"""The Debian packages, judged without installing them."""

import pytest

from tests.e2e.packaging.dkms import build_module
from tests.guest.harness import kernels
from tests.support import keywall, run
from tests.tools.paths import DEBIAN

UNITS = "lib/systemd/system" if DEBIAN == "bookworm" else "usr/lib/systemd/system"
pytestmark = pytest.mark.timeout(1800)

CONTENTS = {
    "keywall": [
        "usr/bin/keywall",
        "usr/bin/keywalld",
        f"{UNITS}/keywalld.service",
        f"{UNITS}/keywalld.socket",
        "usr/share/bash-completion/completions/keywall",
        "usr/share/zsh/vendor-completions/_keywall",
        "usr/share/man/man1/keywall.1.gz",
        "usr/share/keywall/policies/nginx.yaml",
        "usr/share/keywall/policy.schema.json",
        "usr/share/keywall/profiles/libz.so.1.yaml",
    ],
    "keywall-runtime": ["usr/lib/keywall/keywall-monitor.so"],
    "keywall-runc": ["usr/bin/keywall-runc", "usr/bin/keywall-crun"],
    "libkeywall1": ["usr/lib/x86_64-linux-gnu/libkeywall.so.1"],
    "libkeywall-dev": [
        "usr/include/keywall.h",
        "usr/lib/x86_64-linux-gnu/pkgconfig/keywall.pc",
        "usr/lib/x86_64-linux-gnu/cmake/Keywall/KeywallConfig.cmake",
        "usr/share/keywall/proto/keywall/v1/keywall.proto",
    ],
    "keywall-gcc": [
        "usr/bin/keywall-gcc",
        *(f"usr/lib/keywall/keywall_{plugin}.so" for plugin in ("shadow", "sign")),
    ],
    "keywall-dkms": [f"{UNITS}/keywall-module.service"],
}


@pytest.fixture(scope="module")
def unpacked(packages, tmp_path_factory):
    root = tmp_path_factory.mktemp("unpacked")
    for archive in packages.values():
        run("dpkg-deb", "--extract", archive, root, check=True)
    return root


def test_each_package_has_its_files_and_the_version(packages):
    assert set(packages) == set(CONTENTS)
    version = keywall("version", check=True).stdout.split()[1]
    for name, files in CONTENTS.items():
        listing = run("dpkg-deb", "--contents", packages[name], check=True).stdout.split()
        assert [file for file in files if f"./{file}" not in listing] == []
        assert run("dpkg-deb", "--field", packages[name], "Version").stdout.strip() == version


def test_the_charts_image_has_the_same_version(packages):
    version = keywall("version", check=True).stdout.split()[1]
    image = packages["keywall"].with_name(f"keywall-image_{version}.tar")
    assert f"localhost/keywall:{version}" in run("tar", "xOf", image, "index.json").stdout


def test_no_policy_is_installed(unpacked):
    assert list((unpacked / "etc/keywall/policies.d").iterdir()) == []


def test_the_packaged_compiler_finds_its_plugin(unpacked):
    source = "void use(char *); void f(void) { char text[8]; use(text); }"
    for name in ("keywall-gcc", "keywall-g++"):
        result = run(unpacked / "usr/bin" / name, "-S", "-xc", "-", "-o-", input=source, check=True)
        assert "call __keywall_mismatch" in result.stdout


def test_lintian_finds_nothing(packages):
    changes = packages["keywall"].parent.glob("*.changes")
    result = run("lintian", "--fail-on", "error,warning", "--jobs", 1, *changes)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr


def test_the_daemons_unit_is_hardened(unpacked, tmp_path):
    def scores_at_most_3(unit):
        return run("systemd-analyze", "security", "--offline=true", "--threshold=30", unit)

    result = scores_at_most_3(unpacked / f"{UNITS}/keywalld.service")
    assert result.returncode == 0, result.stdout + result.stderr
    (tmp_path / "bare.service").write_text("[Service]\nExecStart=/bin/true\n")
    assert scores_at_most_3(tmp_path / "bare.service").returncode != 0


@pytest.mark.parametrize("series", kernels.SERIES)
def test_dkms_builds_the_module(packages, series, tmp_path):
    kernel = kernels.fetch(series)
    module = build_module(packages["keywall-dkms"], kernel, tmp_path)
    assert run("modinfo", "-F", "vermagic", module, check=True).stdout.split()[0] == kernel.release
