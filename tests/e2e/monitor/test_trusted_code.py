# SPDX-License-Identifier: Apache-2.0
"""The monitor's layers, and the list of what runs with its rights."""

import re
import shutil

import pytest

from tests.e2e.protected import under
from tests.support import MONITOR, ROOT, TESTBIN, run
from tests.tools import trusted

SECURITY = ROOT / "docs/security.md"
STALE = "run ./dev trusted --update, and have the change reviewed"


@pytest.fixture(scope="module")
def census():
    return trusted.take_census()


def test_the_list_and_the_docs_are_up_to_date(census):
    assert trusted.LIST.read_text() == trusted.listing(census), STALE
    assert trusted.table(census) in SECURITY.read_text(), STALE


def test_little_runs_with_a_domain_open(census):
    assert 0 < sum(function.lines for function in census.with_domain) < 1000
    parsers = ("sdk/inspect/", "core/code/", "base/image.c", "base/profile.c", "core/filter.c")
    assert not [one for one in census.with_domain if any(part in one.file for part in parsers)]


def test_no_file_is_in_a_circle(census):
    assert not census.in_circles


@pytest.mark.needs_keys
def test_the_list_holds_all_that_is_seen_to_run(tmp_path):
    library = TESTBIN / "libsubject.so"
    domains = {"subject": {"protect": [str(library)], "pkey": 5}}
    result = under(tmp_path, "pku", domains, TESTBIN / "trace-rights", library, 5, check=True)
    steps = [line.split() for line in result.stdout.splitlines()]

    def functions(offsets):
        text = run("addr2line", "-fie", MONITOR, input="\n".join(offsets), check=True).stdout
        pairs = re.findall(r"(.*)\n(.*):.*\n", text)
        return {name.split(".")[0] for name, file in pairs if not file.endswith(".S")}

    rows = [line.split() for line in trusted.LIST.read_text().splitlines() if line[0] != "#"]
    assembly = {"kw_gate_abuse", "kw_switch_rights"}
    sources = (ROOT / "sdk/monitor/gates").glob("*.S")
    assembly |= {word for path in sources for word in re.findall(r"kw_\w+", path.read_text())}
    seen = functions(offset for offset, _ in steps)
    with_domain = functions(offset for offset, star in steps if star == "*")
    assert seen - assembly <= {row[1] for row in rows}
    assert with_domain - {"kw_switch_rights"} <= {row[1] for row in rows if row[-1] == "*"}
    # The trace did reach parsers, the signal handler, and errands.
    assert {"kw_elf_open", "kw_scan", "kw_image_step", "kw_signal_arrived"} <= seen - with_domain
    assert {"set_entries", "add_data", "widen", "copy"} <= with_domain


@pytest.mark.parametrize(
    ("file", "text", "complaint"),
    [
        ("base/a.c", "int low(void) { return 0; }", None),
        ("base/a.c", "int high(void); int low(void) { return high(); }", "base/a.c uses high"),
        ("base/a.c", '#if 0\n#include "sdk/monitor/core/b.h"\n#endif\nint low;', "uses core/b.h"),
        ("gates/a.S", "call kw_dispatch", None),
        ("gates/a.S", "call high", "gates/a.S uses high"),
        ("gates/a.c", "int kw_dispatch(); int f(void) { return kw_dispatch(); }", "kw_dispatch"),
    ],
)
def test_the_build_refuses_a_use_of_a_later_layer(tmp_path, file, text, complaint):
    top = tmp_path / "monitor.dir"
    sources = {file: text, "core/b.c": "int high(void) { return 1; } void kw_dispatch(void) {}"}
    for name, source in {**sources, "gates/handlers.h": ""}.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(f"{source}\n")
    shutil.copy(ROOT / "sdk/monitor/gates/handlers.h", top / "gates")
    for name in sources:
        run("cc", "-c", top / name, "-o", top / f"{name}.o", check=True)
    objects = ";".join(str(top / f"{name}.o") for name in sources)
    options = ["-DNM=nm", f"-DSOURCE={top}", "-DLAYERS=base;gates;core", f"-DOBJECTS={objects}"]
    result = run("cmake", *options, "-P", ROOT / "cmake/CheckLayers.cmake")
    assert bool(result.returncode) == bool(complaint), result.stderr
    assert (complaint or "") in result.stderr


def test_the_docs_name_each_guard_as_the_code_does():
    guards = re.findall(r'GUARD\((\d+), \w+, "(.*?)"\)', (ROOT / "sdk/abi/guards.h").read_text())
    rows = re.findall(r"^\| (\d+) \| `(.*?)` \|.*\| (.*) \|$", SECURITY.read_text(), re.MULTILINE)
    assert [row[:2] for row in rows] == guards
    for path in re.findall(r"`(.*?)`", " ".join(row[2] for row in rows)):
        assert (ROOT / path).exists() or (ROOT / "sdk/monitor" / path).exists(), path
