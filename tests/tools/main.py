# SPDX-License-Identifier: Apache-2.0
"""The verbs of ./dev."""

import argparse
import os
import shlex
import signal
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from tests.guest.harness.guest import run_in_guest
from tests.guest.harness.kernels import ALL, SERIES
from tests.guest.harness.machine import Machine
from tests.tools import arm64_build, suite, systems, trusted
from tests.tools.bench import run_benchmarks
from tests.tools.build import build
from tests.tools.lint.run import lint
from tests.tools.package import package
from tests.tools.paths import BUILD, CORES, DEBIAN, PYTHON, ROOT, DevError

FIGURES = BUILD / "figures.md"
DEMO = [PYTHON, str(ROOT / "examples/demo/demo.py")]
DEMO_TARGETS = ("keywall", "keywall-monitor", "over-read-server", "upload-service")
TLS_TARGETS = ("keywall", "keywall-monitor", "libkeywall")
GUEST_TIMEOUT = 1800


def _build(options: Namespace) -> int:
    if options.arm64:
        arm64_build.build_all(options.targets, options.jobs)
    else:
        build(options.targets, options.jobs)
    return 0


def _demo(options: Namespace) -> int:
    if not options.no_build:
        build([] if options.guest else DEMO_TARGETS, options.jobs, with_tests=options.guest)
    if not options.guest:
        return subprocess.run(DEMO).returncode
    for series in [options.kernel] if options.kernel else SERIES:
        print(f"dev: booting Linux {series}", file=sys.stderr)
        if status := run_in_guest(Machine(series), [*DEMO, "--system"], GUEST_TIMEOUT):
            return status
    return 0


def _test(options: Namespace) -> int:
    if options.tls:
        options.host, options.paths = True, options.paths or [ROOT / "tests/e2e/tls"]
    if options.catalogue is not None:
        options.paths, options.k = [ROOT / "tests/catalogue"], options.catalogue
    if not options.no_build:
        build(TLS_TARGETS if options.tls else [], options.jobs, with_tests=not options.tls)
    batches = []
    if options.paths or options.unit is None:
        arguments = [os.path.abspath(path) for path in options.paths] or [str(ROOT / "tests")]
        arguments += ["-k", options.k] if options.k else []
        arguments += ["--long"] if options.long else []
        arguments += [] if options.catalogue is None else ["--catalogue"]
        batches = suite.plan(arguments)
    if options.host:
        batches = [batch for batch in batches if not batch.machine]
    if options.guest or options.kernel:
        kernels = [options.kernel] if options.kernel else ALL
        batches = [batch for batch in batches if batch.machine and batch.machine.kernel in kernels]
    narrowed = options.paths or options.k or options.guest or options.kernel
    unit_pattern = options.unit or (None if narrowed else ".")
    passed = suite.run_all(batches, unit_pattern, options.long, options.jobs)
    only_here = options.host or options.kernel
    if options.catalogue is not None and DEBIAN == "bookworm" and not only_here:
        passed &= systems.run_in("trixie", sys.argv[1:]) == 0
    return 0 if passed else 1


def _bench(options: Namespace) -> int:
    if not options.no_build:
        build(jobs=options.jobs)
    return 0 if run_benchmarks(options.names, FIGURES if options.report else None) else 1


def _lint(options: Namespace) -> int:
    return 0 if lint([path.resolve() for path in options.files], options.fix, options.jobs) else 1


def _trusted(options: Namespace) -> int:
    build(["build.ninja"])
    trusted.report(options.update)
    return 0


def _package(options: Namespace) -> int:
    for archive in package(options.jobs):
        print(archive)
    return 0


def _guest(options: Namespace) -> int:
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command:
        raise DevError("guest: name a command, as in ./dev guest uname -r")
    if len(command) == 1:
        command = ["/bin/sh", "-c", command[0]]
    machine = Machine(options.kernel, options.cpu, options.cmdline, options.count_instructions)
    return run_in_guest(machine, command, options.timeout)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./dev", description="See docs/development.md.")
    parser.add_argument("--system", choices=systems.SYSTEMS, help="run in that Debian's root")
    verbs = parser.add_subparsers(required=True, metavar="VERB")
    parallel = argparse.ArgumentParser(add_help=False)
    parallel.add_argument("-j", "--jobs", type=int, default=CORES, help="how much to run at once")
    building = argparse.ArgumentParser(add_help=False, parents=[parallel])
    building.add_argument("-n", "--no-build", action="store_true", help="use build/ as it is")

    verb = verbs.add_parser("build", parents=[parallel], help="build everything, or some targets")
    verb.add_argument("targets", nargs="*", metavar="TARGET")
    verb.add_argument("--arm64", action="store_true", help="cross-build into build/arm64")
    verb.set_defaults(run=_build)

    verb = verbs.add_parser("demo", parents=[building], help="isolate SQLite inside Python")
    verb.add_argument("--guest", action="store_true", help="the whole stack, on each kernel")
    verb.add_argument("--kernel", choices=ALL, help="with --guest, only this kernel")
    verb.set_defaults(run=_demo)

    verb = verbs.add_parser("test", parents=[building], help="run the tests, guests included")
    verb.add_argument("paths", nargs="*", metavar="PATH", help="pytest files, folders or tests")
    verb.add_argument("-k", metavar="EXPRESSION", help="pytest's filter on names")
    verb.add_argument("--unit", metavar="REGEX", help="the ctest tests with such a name")
    verb.add_argument("--long", action="store_true", help="add soaks and other projects' suites")
    verb.add_argument(
        "--catalogue", nargs="?", const="", metavar="NAME", help="real programs, on 12 and 13"
    )
    place = verb.add_mutually_exclusive_group()
    place.add_argument("--host", action="store_true", help="boot no guest")
    place.add_argument("--tls", action="store_true", help="build and run only the host's TLS tests")
    place.add_argument("--guest", action="store_true", help="only the guests")
    place.add_argument("--kernel", choices=ALL, help="only the guests with this kernel")
    verb.set_defaults(run=_test)

    verb = verbs.add_parser("bench", parents=[building], help="measure against the targets")
    verb.add_argument("names", nargs="*", metavar="NAME", help="part of a benchmark's name")
    verb.add_argument("--report", action="store_true", help="write them to build/figures.md too")
    verb.set_defaults(run=_bench)

    verb = verbs.add_parser("lint", parents=[parallel], help="run the linters")
    verb.add_argument("files", nargs="*", type=Path, metavar="FILE", help="files or folders")
    verb.add_argument("--fix", action="store_true", help="format first")
    verb.set_defaults(run=_lint)

    verb = verbs.add_parser("trusted", help="count the code that runs with the monitor's rights")
    verb.add_argument("--update", action="store_true", help="rewrite its list, and the docs' table")
    verb.set_defaults(run=_trusted)

    verb = verbs.add_parser("package", parents=[parallel], help="build the Debian packages")
    verb.set_defaults(run=_package)

    verb = verbs.add_parser("guest", help="run a command as root in a guest")
    verb.add_argument("--kernel", choices=ALL, default=Machine().kernel)
    verb.add_argument("--cpu", default="", help="QEMU CPU flags, such as pks=off")
    verb.add_argument("--cmdline", default="", help="kernel parameters, such as pti=on")
    verb.add_argument("--count-instructions", action="store_true", help="make the TSC count them")
    verb.add_argument("--timeout", type=float, default=GUEST_TIMEOUT, metavar="SECONDS")
    verb.add_argument("command", nargs=argparse.REMAINDER, help="a single word goes to sh -c")
    verb.set_defaults(run=_guest)
    return parser


def main() -> int:
    options = _parser().parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if options.system:
            return systems.run_in(options.system, sys.argv[2 if "=" in sys.argv[1] else 3 :])
        return int(options.run(options))
    except DevError as error:
        print(f"dev: {error}", file=sys.stderr)
    except subprocess.CalledProcessError as error:
        print(f"dev: this failed: {shlex.join(map(str, error.cmd))}", file=sys.stderr)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 1


if __name__ == "__main__":
    sys.exit(main())
