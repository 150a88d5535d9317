# SPDX-License-Identifier: Apache-2.0
"""The kernel policy as the admin meets it: through keywalld and the keywall command."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.e2e.daemon import POLICY, Daemon, ask
from tests.guest.kmod.modules import (
    MARKS,
    PKEYS,
    access,
    kernel_symbol,
    load,
    loaded,
    secret_address,
    unload,
)
from tests.support import KEYWALL, KEYWALLD, ROOT, background, keywall, run, wait_for

# The module behaves alike on both kernels, as the tests beside this one show.
pytestmark = [*MARKS, pytest.mark.machine(kernel="6.12")]

SHIPPED = (ROOT / "policies/kernel.yaml").read_text
REGIONS = """
version: 1
kernel:
  reserved-pkeys: 1-7
  regions:
    selftest:
      module: keywall-selftest
      max-size: 8KiB
      pkey: 5
    subject:
      module-data: [keywall_subject]
  execute-only: [vmlinux]
"""


def kernel_status():
    return json.loads(keywall("status", "--json", check=True).stdout).get("kernel")


def first_key():
    return int(run(PKEYS, "take-all", "x64", check=True).stdout.split()[0])


def refused(daemon, text, name="policy"):
    path = daemon.policies / f"{name}.yaml"
    before = path.read_text() if path.exists() else None
    path.write_text(text)
    result = keywall("reload")
    path.unlink()
    if before:
        path.write_text(before)
    assert result.returncode == 1
    return result.stdout + result.stderr


def test_the_shipped_policy_from_start_to_finish(device, selftest, system_daemon):
    sysctl = Path("/proc/sys/kernel/poweroff_cmd")
    before = sysctl.read_text()
    with background(PKEYS, "hold", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        system_daemon.install(SHIPPED(), "kernel")
        status = kernel_status()
    assert (status["backend"], status["reserved_pkeys"]) == ("pks", [1, 2, 3, 4, 5, 6, 7])
    assert status["regions"][0]["holds"] == ["modprobe_path", "core_pattern", "poweroff_cmd"]
    assert {"pid": holder.pid, "program": "pkeys", "pkeys": [1]} in status["holders"]

    assert access("write", kernel_symbol("poweroff_cmd"), 1) == (True, 0)
    assert sysctl.read_text() == before
    sysctl.write_text(before)
    violation, change = system_daemon.events()
    assert (violation["outcome"], violation["cause"]) == ("kill", "write")
    assert (violation["policy"], violation["address"]) == ("kernel", kernel_symbol("poweroff_cmd"))
    assert violation["kernel"]["region"] == "helpers"
    assert violation["kernel"]["function"].startswith("stray_access+")
    assert change["outcome"] == "change"
    assert 'in region "helpers" (poweroff_cmd+0x0/' in keywall("events", check=True).stdout
    why = ask("why", "kernel")
    assert (why["event"], why["rule"]["key"]) == (violation, "kernel.regions.helpers")
    assert SHIPPED().splitlines()[why["rule"]["line"] - 1].strip().startswith("helpers:")
    assert "Reserved keys:    1-7" in keywall("status", check=True).stdout

    (system_daemon.policies / "kernel.yaml").unlink()
    keywall("reload", check=True)
    assert (kernel_status(), first_key()) == (None, 1)


def test_regions_and_refusals(device, system_daemon, public_tmp):
    system_daemon.install(REGIONS)
    with loaded("keywall_selftest"):
        assert access("read", secret_address()) == (True, 0)
        status = kernel_status()
        heap, subject = status["regions"]
        assert (heap["pkey"], heap["max_size"], heap["users"], heap["violations"]) == (
            5,
            8192,
            1,
            1,
        )
        assert (subject["holds"], subject["waiting"]) == ([], ["keywall_subject"])
        assert status["execute_only"]["holds"] == ["vmlinux"]

        assert 'region "selftest" is in use' in refused(system_daemon, SHIPPED())
        absent = REGIONS.replace("[keywall_subject]", '[a]\n      symbols: ["keywall_selftest:no"]')
        assert "policy.yaml:12:17: kernel: module keywall_selftest has no" in refused(
            system_daemon, absent
        )
        assert kernel_status()["regions"] == status["regions"]

        # The policy outlasts the daemon. The next one attaches its hooks under execute-only text,
        # and learns what happened meanwhile.
        system_daemon.kill()
        assert access("read", secret_address()) == (True, 0)
        system_daemon.start()
        assert [event["kernel"]["region"] for event in system_daemon.events()] == ["selftest"]

    command = shutil.copy(KEYWALL, public_tmp)
    as_nobody = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", command)
    assert json.loads(run(*as_nobody, "events", "--json", check=True).stdout)["events"] == []
    shown = json.loads(run(*as_nobody, "status", "--json", check=True).stdout)["kernel"]
    assert (shown["regions"], len(shown["reserved_pkeys"])) == ([], 7)


def test_protected_programs_run_on_the_other_keys(device, system_daemon, public_tmp, write_policy):
    xz = shutil.copy("/usr/bin/xz", public_tmp)
    domains = "domains: {codec: {protect: [liblzma.so.5]}}\n"
    system_daemon.install("version: 1\nkernel: {reserved-pkeys: [1-7, 15]}\n", "kernel")
    system_daemon.install(f"version: 1\nmatch: {{programs: [{xz}]}}\n{domains}", "xz")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": False}
    packed = run("xz", input=b"text", text=False, check=True).stdout
    with background(KEYWALL, "run", "--", xz, "-d", **pipes) as process:
        (shown,) = wait_for(lambda: [p for p in system_daemon.processes() if p["enrolled"]])
        assert process.communicate(packed)[0] == b"text"
        assert (shown["backend"], shown["domains"][0]["pkey"]) == ("pku", 14)

    fixed = f"version: 1\n{domains}".replace("]}", "], pkey: 3}")
    assert "keeps key 3 for the kernel" in refused(system_daemon, fixed, "fixed")
    assert "keeps key 3" in keywall("run", "--policy", write_policy(fixed), "--", "true").stderr
    private = write_policy(f"version: 1\nbackend: pku\n{domains}")
    unpacked = keywall("run", "--policy", private, "--", "xz", "-d", input=packed, text=False)
    assert unpacked.stdout == b"text", unpacked.stderr


def test_a_kernel_policy_needs_the_module(device, system_daemon):
    unload("keywall")
    assert "policy.yaml:4:1: kernel: keywall.ko isn't loaded" in refused(system_daemon, SHIPPED())
    load("keywall")
    system_daemon.install("version: 1\nmode: audit\nkernel: {reserved-pkeys: 1-2}\n")
    assert (kernel_status()["audit"], first_key()) == (True, 3)
    with pytest.raises(BlockingIOError):
        unload("keywall")


def test_only_the_system_daemon_moves_the_module_and_it_can_do_without(device, public_tmp):
    private, system = Daemon(public_tmp), Daemon(public_tmp)
    del system.command[4:6]  # The default runtime directory.
    system.runtime = Path("/run/keywall")
    system.policy.parent.mkdir()
    system.policy.write_text(POLICY)
    kernel = system.policy.with_name("kernel.yaml")
    kernel.write_text("version: 1\nkernel: {reserved-pkeys: 1-2}\n")
    try:
        unload("keywall")
        assert "keywall.ko isn't loaded" in system.start()
        status = ask("status")
        assert (status["origin"], status["policies"][0]["name"]) == ("partial", "billing")
        load("keywall")
        keywall("reload", check=True)
        assert (ask("status")["origin"], first_key()) == ("files", 3)

        kernel.write_text("version: 1\nkernel: {regions: {a: {symbols: ['loop:none']}}}\n")
        run("modprobe", "loop", check=True)
        system.reboot()
        device.lift()
        assert "module loop has no" in system.start()
        assert (ask("status")["origin"], first_key()) == ("last-good", 3)

        system.kill()
        kernel.unlink()
        assert ": ready;" in private.start()
        assert first_key() == 3
        run(KEYWALLD, "--unload", check=True)
        assert (first_key(), system.runtime.exists()) == (1, False)
    finally:
        private.kill()
        system.kill()
        shutil.rmtree(system.runtime, ignore_errors=True)
