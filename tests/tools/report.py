# SPDX-License-Identifier: Apache-2.0
"""./dev bench --report: the figures of one run as a Markdown page, with the machine's facts."""

import datetime
import platform
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from tests.support import cpu_has
from tests.tools.paths import CORES, DEBIAN

HEADINGS = ("Measure", "Figure", "Unit", "Baseline", "Ratio", "Target")
Cells = Sequence[str]


def _machine() -> str:
    model = re.search(r"(?m)^model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    keys = "with" if cpu_has("ospke") else "without"
    return (
        f"Measured on {datetime.date.today()}, on {model[1] if model else platform.machine()} "
        f"({CORES} cores, {keys} protection keys), under Linux {platform.release()} and Debian "
        f"{DEBIAN}. A section that names a kernel ran in an emulated guest."
    )


def _table(rows: Sequence[Cells]) -> str:
    lines = (HEADINGS, ["---"] * len(HEADINGS), *rows)
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


def write_report(path: Path, sections: Mapping[str, Sequence[Cells]], failures: Cells) -> None:
    parts = ["# Keywall's figures", _machine()]
    parts += [f"**Incomplete:** {failure}" for failure in failures]
    parts += [f"## {title}\n\n{_table(rows)}" for title, rows in sections.items()]
    path.write_text("\n\n".join(parts) + "\n")
