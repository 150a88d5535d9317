# SPDX-License-Identifier: Apache-2.0
"""Gates, the monitor's start-up, frozen copies of code, and the idle daemon."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.bench.kernel_latency import latency_rows, measure_latency
from tests.bench.rows import Machine, Row, in_guest, on_host
from tests.guest.system import running_daemon
from tests.support import (
    KEYWALLD,
    MONITOR,
    PYTHON,
    TESTBIN,
    background,
    cpu_has,
    keywall,
    run,
    wait_for,
)

DOMAINS = f"domains: {{subject: {{protect: [{TESTBIN}/libsubject.so]}}}}\n"
Variables = dict[str, str]


def backends() -> list[str]:
    return ["pku", "mprotect"] if cpu_has("ospke") else ["mprotect"]


@contextmanager
def protection(backend: str, domains: str = DOMAINS) -> Iterator[Variables]:
    """Variables that protect any command, so that `keywall run` itself stays out of the figures."""
    with tempfile.TemporaryDirectory() as name:
        policy, grant = Path(name, "bench.yaml"), Path(name, "grant")
        policy.write_text(f"version: 1\nbackend: {backend}\nchildren: inherit\n{domains}")
        copy = f'cp "$KEYWALL_GRANT" {grant}'
        keywall("run", "--policy", policy, "--", "sh", "-c", copy, check=True)
        yield {"LD_AUDIT": str(MONITOR), "KEYWALL_GRANT": str(grant)}


def crossing(variables: Variables, *words: str) -> dict[str, float]:
    lines = run(TESTBIN / "crossing-cost", *words, env=variables, check=True).stdout.splitlines()
    return {name: float(value) for name, value in map(str.split, lines)}


@in_guest(Machine("6.12"))
def gate_instructions() -> Iterator[Row]:
    with protection("pku") as variables:
        gated, plain = crossing(variables), crossing({})
    added = gated["instructions"] - plain["instructions"]
    yield Row("pku round trip", added, "instructions", target="<= 70")
    yield Row("pku round trip", gated["wrpkru"], "WRPKRU", target="== 2")


@on_host
def gate_cycles() -> Iterator[Row]:
    for backend in backends():
        with protection(backend) as variables:
            cost = crossing(variables)
        if backend == "pku":
            name, bare = "pku round trip, against two WRPKRU", crossing({}, "switch")["bare"]
            yield Row(name, cost["cycles"], "TSC cycles", bare, "<= 1.25x")
        else:
            name = f"mprotect round trip, against its {cost['mprotects']:.0f} bare calls"
            yield Row(name, cost["cycles"], "TSC cycles", cost["bare"], "<= 1.3x")


def best_times(command: list[str], variables: Variables, rounds: int = 100) -> tuple[float, float]:
    """Milliseconds with and without the variables: the best of runs made in turns."""
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    times: tuple[list[float], list[float]] = ([], [])
    for _ in range(rounds):
        for samples, environment in zip(times, (variables, {}), strict=True):
            start = time.perf_counter()
            child = os.posix_spawn(command[0], command, environment, file_actions=quiet)
            status = os.waitpid(child, 0)[1]
            samples.append((time.perf_counter() - start) * 1000)
            assert status == 0, command
    return min(times[0]), min(times[1])


def megabytes(text: str, field: str) -> float:
    return sum(map(int, re.findall(rf"^{field}:\s+(\d+)", text, re.MULTILINE))) * 1024 / 1e6


@contextmanager
def stopped_at_exit(command: list[str], variables: Variables) -> Iterator[int]:
    environment = {**variables, "LD_PRELOAD": str(TESTBIN / "libstop-at-exit.so")}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with background(*command, env=environment, **quiet) as process:
        os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        yield process.pid


def resident(command: list[str], variables: Variables) -> float:
    with stopped_at_exit(command, variables) as pid:
        return megabytes(Path(f"/proc/{pid}/smaps_rollup").read_text(), "Rss")


@on_host
def start_up() -> Iterator[Row]:
    programs = {
        "a small program": [str(TESTBIN / "subject-user"), "lifetime"],
        "python3": [str(PYTHON), "-S", "-c", "pass"],
    }
    for backend in backends():
        with protection(backend) as variables:
            for name, command in programs.items():
                protected, plain = best_times(command, variables)
                yield Row(
                    f"{backend}, {name}: time added", protected - plain, "ms", target="<= 1.2"
                )
                added = resident(command, variables) - resident(command, {})
                yield Row(f"{backend}, {name}: memory added", added, "MB", target="<= 1")


def frozen_copies(pid: int) -> float:
    maps = Path(f"/proc/{pid}/maps").read_text()
    spans = re.findall(r"^(\w+)-(\w+) .*/memfd:keywall", maps, re.MULTILINE)
    return sum(int(end, 16) - int(start, 16) for start, end in spans) / 1e6


def nginx_test(directory: str, tls: bool) -> list[str]:
    key = f"{directory}/key.pem"
    site = f"listen unix:{directory}/socket ssl; ssl_certificate {key}; ssl_certificate_key {key};"
    if tls:
        request = ("req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost")
        Path(key).write_text(run("openssl", *request, "-keyout", "-", check=True).stdout)
    server = f"server {{ {site} }}" if tls else ""
    http = f"include /etc/nginx/mime.types; access_log off; {server}"
    Path(directory, "conf").write_text(f"pid {directory}/pid; events {{}} http {{ {http} }}")
    return ["/usr/sbin/nginx", "-t", "-e", f"{directory}/log", "-c", f"{directory}/conf"]


def nginx_rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name, protection("pku") as variables:
        for label, tls in (("no site", False), ("one TLS site", True)):
            command = nginx_test(name, tls)
            protected, plain = best_times(command, variables)
            yield Row(f"nginx -t with inspection, {label}", protected, "ms", plain, "<= 1.3x")


@on_host
def inspection() -> Iterator[Row]:
    """Only the pku back end inspects code."""
    if "pku" in backends():
        yield from nginx_rows()


@in_guest(Machine("6.12"))
def frozen_code() -> Iterator[Row]:
    with (
        tempfile.TemporaryDirectory() as name,
        protection("pku") as variables,
        stopped_at_exit(nginx_test(name, tls=True), variables) as pid,
    ):
        yield Row("frozen copies in each nginx", frozen_copies(pid), "MB")


@on_host
def idle_daemon() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        Path(name, "policies").mkdir()
        options = ("--no-hooks", "--policies", f"{name}/policies", "--runtime-dir", f"{name}/run")
        with background(KEYWALLD, *options, stderr=subprocess.DEVNULL) as daemon:
            client = {"KEYWALL_RUNTIME_DIR": f"{name}/run"}
            wait_for(lambda: keywall("status", env=client).returncode == 0, "keywalld")
            size = megabytes(Path(f"/proc/{daemon.pid}/status").read_text(), "VmRSS")
    yield Row("idle daemon", size, "MB", target="< 30")


@in_guest(Machine("6.12", count_instructions=True))
def protected_latency() -> Iterator[Row]:
    extremes = {"spawn-from-1-gb": "<= 2x", "vfork-from-1-gb": "", "fork-after-threads": "<= 2x"}
    baseline = measure_latency() | measure_latency(*extremes)
    with running_daemon() as daemon:
        program = shutil.copy(TESTBIN / "latency", daemon.policies.parent)
        daemon.install(f"version: 1\nmatch: {{programs: [{program}]}}\n{DOMAINS}")
        command = ("env", f"LD_AUDIT={MONITOR}", program)
        targets = {"fork-exit": "<= 1.6x", "signal-delivery": "<= 2.5x"}
        costs = measure_latency(program=command)
        yield from latency_rows("protected", costs, baseline, "<= 1.12x", **targets)
        for name, cost in measure_latency(*extremes, program=command).items():
            yield Row(f"protected: {name}", cost, "instructions", baseline[name], extremes[name])
