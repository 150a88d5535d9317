# SPDX-License-Identifier: Apache-2.0
"""Finds the reports of a kernel in trouble in its log."""

import os
import re
from collections.abc import Sequence

HEADLINE = re.compile(
    r"^(\[[ \d.]+\] )?(\w+: )?("
    r"WARNING: (CPU|possible|suspicious|inconsistent|kernel stack|stack)|BUG: |kernel BUG at|Oops"
    r"|WARNING: (\S+ )?at .*, CPU#"
    r"|general protection fault|invalid opcode|Kernel panic|UBSAN: |unchecked MSR access"
    r"|INFO: (task .* blocked|rcu_\w+ (self-)?detected)|Out of memory: )"
)

# WARN() prints its message, if it has one, before its headline.
LINES_BEFORE = 2


def warnings_in(lines: Sequence[str], expected: Sequence[str] = ()) -> list[str]:
    """The headlines that no expected pattern matches, alone or with the message before them."""
    unexpected = []
    start = 0
    for number, line in enumerate(lines):
        if HEADLINE.match(line):
            report = "\n".join(lines[max(start, number - LINES_BEFORE) : number + 1])
            if not any(re.search(pattern, report) for pattern in expected):
                unexpected.append(line)
            start = number + 1
    return unexpected


class KernelLog:
    """Reads /dev/kmsg from the boot on. Clearing dmesg hides nothing from it."""

    def __init__(self) -> None:
        self._descriptor = os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)

    def new_lines(self) -> list[str]:
        lines: list[str] = []
        while True:
            try:
                record = os.read(self._descriptor, 8192).decode(errors="replace")
            except BlockingIOError:
                return lines
            except BrokenPipeError:
                lines.append("BUG: the kernel's log overflowed, and may have held a warning")
            else:
                lines += record.partition(";")[2].partition("\n")[0].split(r"\x0a")
