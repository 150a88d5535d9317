# SPDX-License-Identifier: Apache-2.0
"""What kind of guest a test or a benchmark asks for."""

from dataclasses import dataclass
from pathlib import Path

GUEST_FLAG = "keywall_guest=1"
JOB_DIRECTORY = Path("/run/job")


@dataclass(frozen=True)
class Machine:
    """Whatever asks for equal machines shares a boot."""

    kernel: str = "6.12"
    cpu: str = ""  # added to QEMU's -cpu, such as "pks=off"
    cmdline: str = ""  # added to the kernel's command line, such as "pti=on"
    count_instructions: bool = False  # one CPU, whose TSC advances by one for each instruction
    boot: str = ""  # a name that keeps tests with lasting effects in a boot of their own
    gibibytes: int = 2

    def __str__(self) -> str:
        counting = "icount" if self.count_instructions else ""
        words = (self.kernel, self.cpu, self.cmdline, counting, self.boot)
        return " ".join(filter(None, words))


def inside_guest() -> bool:
    return GUEST_FLAG in Path("/proc/cmdline").read_text().split()
