# SPDX-License-Identifier: Apache-2.0
"""./dev trusted: which of the monitor's code runs with its rights, and which with a domain open.

Every source is compiled again with no inlining and a section for each function, so that the
relocations are the call graph. All of core/ runs with the monitor's rights, and so does whatever
it refers to, except a stand-in whose address it only hands to the program or to a domain.
"""

import json
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from tests.tools.paths import BUILD, CORES, ROOT

MONITOR = "sdk/monitor/"
LIST = ROOT / MONITOR / "trusted.txt"
HANDED_OUT = (f"{MONITOR}inside/", f"{MONITOR}outside/")
VISITS = f"{MONITOR}core/visits.c"
# Calls through the back end's table, which no relocation at the call shows.
BACK_ENDS = ("kw_pku_back_end", "kw_mprotect_back_end")
AROUND_AN_ERRAND = ("pku_visit", "kw_pku_protect", "pku_grow")
HEADING = """\
# Each C function that can run with the monitor's rights. A star marks those that can also run with
# a domain open. "./dev trusted --update" writes this, and a test fails if it is out of date.
"""

Node = tuple[str, str]  # A source file, and a function or variable that it defines.


@dataclass(frozen=True, order=True)
class Function:
    file: str
    name: str
    lines: int


@dataclass
class Graph:
    functions: dict[Node, Function] = field(default_factory=dict)
    homes: dict[str, str] = field(default_factory=dict)  # Of global symbols.
    # For each node: the names that it refers to, and whether by a call.
    references: dict[Node, set[tuple[str, bool]]] = field(default_factory=dict)


@dataclass(frozen=True)
class Census:
    monitor: frozenset[Function]
    with_domain: frozenset[Function]
    assembly_lines: int
    in_circles: frozenset[str]


def _length(path: Path, line: int) -> int:
    """From the line of a function's name to its closing brace. A macro's function counts as one."""
    lines = path.read_text().splitlines()[line - 1 :]
    head = lines[: lines.index("")] if "" in lines else lines
    return lines.index("}") + 1 if "{" in head else 1


def _compile(entry: dict[str, str], directory: Path) -> Path:
    source = Path(entry["file"]).relative_to(ROOT)
    output = directory / source.with_name(source.name + ".o")
    output.parent.mkdir(parents=True, exist_ok=True)
    flags = ["-O0", "-g0", "-ffunction-sections", "-fdata-sections", "-fstack-usage"]
    command = [*shlex.split(entry["command"]), *flags]
    command[command.index("-o") + 1] = str(output)
    subprocess.run(command, cwd=entry["directory"], check=True)
    return output


def _read(graph: Graph, source: str, output: Path) -> None:
    usage = output.with_suffix(".su")
    for row in usage.read_text().splitlines() if usage.exists() else ():
        file, line, _, name = row.split("\t")[0].split(":")
        path = Path(file)
        function = Function(os.path.relpath(path, ROOT), name, _length(path, int(line)))
        graph.functions[source, name] = function
    defined = subprocess.check_output(["nm", "--extern-only", "--defined-only", output], text=True)
    graph.homes |= {row.split()[-1]: source for row in defined.splitlines()}

    def plain(section: str) -> str:
        return re.sub(r"^\.(text|bss|rodata|data(\.rel)?(\.ro)?(\.local)?)\.", "", section)

    listing = subprocess.check_output(["objdump", "--reloc", output], text=True)
    for section, rows in re.findall(r"RECORDS FOR \[(.*)\]:\n((?:.+\n)+)", listing):
        found = re.findall(r"R_X86_64_(\w+) +([\w.]+)", rows)
        if section != ".eh_frame":
            graph.references.setdefault((source, plain(section)), set()).update(
                (plain(name), kind == "PLT32") for kind, name in found
            )


def _graph() -> Graph:
    entries = [
        entry
        for entry in json.loads((BUILD / "compile_commands.json").read_text())
        if re.search(r"/(monitor_[a-z]+|keywall_inspect)\.dir/", entry["command"])
    ]
    graph = Graph()
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(CORES) as pool:
        outputs = pool.map(lambda entry: _compile(entry, Path(name)), entries)
        for entry, output in zip(entries, outputs, strict=True):
            _read(graph, str(Path(entry["file"]).relative_to(ROOT)), output)
    return graph


def _reach(graph: Graph, roots: Iterable[Node]) -> frozenset[Function]:
    seen, pending = set(roots), list(roots)
    while pending:
        source, _ = node = pending.pop()
        for name, is_call in graph.references.get(node, ()):
            is_local = (source, name) in graph.functions or (source, name) in graph.references
            home = source if is_local else graph.homes.get(name, source)
            handed_out = not is_call and home != source and home.startswith(HANDED_OUT)
            if not handed_out and (home, name) not in seen:
                seen.add((home, name))
                pending.append((home, name))
    return frozenset(graph.functions[node] for node in seen if node in graph.functions)


def _in_circles(graph: Graph) -> frozenset[str]:
    """The C files that need themselves by way of another. Assembly may call gates/handlers.h."""
    handlers = set(re.findall(r"(\w+)\(", (ROOT / MONITOR / "gates/handlers.h").read_text()))
    needs: dict[str, set[str]] = {}
    for (source, _), references in graph.references.items():
        names = {name for name, _ in references} - (handlers if source.endswith(".S") else set())
        homes = {graph.homes[name] for name in names if name in graph.homes}
        needs.setdefault(source, set()).update(homes - {source})

    def needs_itself(source: str) -> bool:
        seen: set[str] = set()
        pending = list(needs[source])
        while pending:
            if (other := pending.pop()) not in seen:
                seen.add(other)
                pending += needs.get(other, ())
        return source in seen

    sources = (name for name in needs if name.startswith(MONITOR) and name.endswith(".c"))
    return frozenset(filter(needs_itself, sources))


def take_census() -> Census:
    graph = _graph()
    core = [node for node in graph.functions if node[0].startswith(f"{MONITOR}core/")]
    tables = [(graph.homes[name], name) for name in BACK_ENDS]
    errands = [
        node
        for node, function in graph.functions.items()
        if (function.file == VISITS and function.name not in graph.homes)
        or function.name in AROUND_AN_ERRAND
    ]
    assembly = (ROOT / MONITOR / "gates").glob("*.S")
    return Census(
        monitor=_reach(graph, [*core, *tables]),
        with_domain=_reach(graph, errands),
        assembly_lines=sum(len(path.read_text().splitlines()) for path in assembly),
        in_circles=_in_circles(graph),
    )


def listing(census: Census) -> str:
    rows = (
        f"{function.file} {function.name}{' *' if function in census.with_domain else ''}\n"
        for function in sorted(census.monitor)
    )
    return HEADING + "".join(rows)


def _tally(functions: Iterable[Function]) -> str:
    chosen = list(functions)
    lines = sum(function.lines for function in chosen)
    return f"{lines:,} | {len(chosen):,} | {len({function.file for function in chosen})}"


def table(census: Census) -> str:
    """As docs/security.md shows it."""
    own = [function for function in census.monitor if function.file.startswith(MONITOR)]
    return (
        "| C that runs with | Lines | Functions | Files |\n|---|---|---|---|\n"
        f"| The monitor's rights, in `sdk/monitor/` | {_tally(own)} |\n"
        f"| The monitor's rights, in `sdk/inspect/` | {_tally(census.monitor - set(own))} |\n"
        f"| The monitor's rights and one domain's | {_tally(census.with_domain)} |\n"
    )


def report(update: bool) -> None:
    census = take_census()
    if update:
        LIST.write_text(listing(census))
        page = ROOT / "docs/security.md"
        rows = r"\| C that runs with .*\n(\|.*\n)+"
        page.write_text(re.sub(rows, lambda _: table(census), page.read_text()))
    print(table(census))
    print(f"The gates are {census.assembly_lines:,} lines of assembly.")
    print(f"C files in a circle: {', '.join(sorted(census.in_circles)) or 'none'}.")
