# SPDX-License-Identifier: Apache-2.0
"""`discover` and `learn` find the keys that a program holds."""

import json
import subprocess

from tests.e2e.tls.site import secret_line
from tests.support import PYTHON, background, keywall, run


def rows_for(site, pids):
    report = json.loads(keywall("discover", "--json", "--keys", site.directory, check=True).stdout)
    rows = [row for row in report["keys"] if row["pid"] in pids]
    return {(row["pid"], row["key"], row["protected"], row["obstacle"]) for row in rows}


def test_discover_says_who_holds_a_key_and_whether_it_is_protected(site):
    key, _ = site.add("site", "p256")
    for prefix in ((), site.under("auto", children="inherit")):
        with site.serving(prefix):
            pids = site.processes()
            assert rows_for(site, pids) == {(pid, str(key), bool(prefix), None) for pid in pids}
            text = keywall("discover", "--keys", site.directory, check=True).stdout
        assert str(key) in text and secret_line(key) not in text


def test_discover_says_that_gnutls_is_not_covered(site):
    key, certificate = site.add("site", "rsa")
    script = f"""
import ctypes
gnutls = ctypes.CDLL("libgnutls.so.30")
gnutls.gnutls_certificate_allocate_credentials(ctypes.byref(held := ctypes.c_void_p()))
print(gnutls.gnutls_certificate_set_x509_key_file(held, b"{certificate}", b"{key}", 1), flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with background(PYTHON, "-I", "-c", script, **pipes) as holder:
        assert holder.stdout.readline() == "0\n"
        ((_, path, protected, obstacle),) = rows_for(site, [holder.pid])
    assert (path, protected) == (str(key), False) and "uses GnuTLS" in obstacle


def test_discover_gives_bad_input_a_clear_error(tmp_path):
    for arguments, error in (
        (("--keys", tmp_path / "missing"), f"{tmp_path}/missing: No such file"),
        (("--draft", "no-such-unit"), "no-such-unit.service"),
    ):
        result = keywall("discover", *arguments)
        assert (result.returncode, result.stdout) == (1, "") and error in result.stderr


def test_learn_drafts_the_keys_that_it_sees_load(site):
    site.issue("site", "p256")
    key = site.hosts["site"][1]
    command = (*site.configure(), "-t")
    site.policy.write_text(keywall("learn", "--", *command, check=True).stdout)
    assert f"tls-keys:\n      - {key}\n" in site.policy.read_text()
    assert "\njit: inspect\n" in site.policy.read_text()
    under = ("run", "--policy", site.policy, "--")
    assert "keywall" not in keywall(*under, *command, check=True).stderr
    assert secret_line(key) in run("cat", key, check=True).stdout
    assert secret_line(key) not in keywall(*under, "cat", key, check=True).stdout


def test_learn_keeps_the_name_of_a_link_that_was_opened_by_a_relative_path(site):
    site.issue("site", "p256")
    key = site.hosts["site"][1]
    command = ("openssl", "pkey", "-noout", "-in", f"./{key.name}")
    assert f"      - {key}\n" in keywall("learn", "--", *command, cwd=key.parent, check=True).stdout
