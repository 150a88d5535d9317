# SPDX-License-Identifier: Apache-2.0
"""What an entry of the libraries' catalogue holds. The entries are in the files *_entries.py."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path


@dataclass(frozen=True)
class Sample:
    """A good input file. The host makes it, and then the truncated and damaged ones from it."""

    name: str
    # A function that returns its bytes, or a script that prints them. That runs in an empty
    # folder, but for the samples that it needs.
    make: Callable[[], bytes] | str
    needs: tuple["Sample", ...] = ()
    damaged: int = 3  # How many of each kind.
    truncated: int = 2


@dataclass(frozen=True)
class Entry:
    library: str  # Its soname.
    program: str  # As the docs name it.
    # For sh, in a folder with the samples. {files} stands for all good files, and in a second run
    # for all bad ones; with {file} there is a run for each. $RUN marks what runs under the policy,
    # if that isn't the first word. $HERE is the catalogue's folder.
    command: str
    samples: tuple[Sample, ...]
    beside: tuple[Sample, ...] = ()  # Other files that the command reads.
    encodes: bool = False  # Any bytes are a good input, so there are no bad ones.
    allow_syscalls: tuple[str, ...] = ()

    @property
    def name(self):
        words = [self.library.partition(".")[0], *self.program.split()]
        return "-".join(word.strip("-") for word in words)


def all_entries():
    files = sorted(Path(__file__).parent.glob("*_entries.py"))
    return [one for file in files for one in import_module(f"{__package__}.{file.stem}").ENTRIES]


def table():
    programs = {}
    for entry in all_entries():
        classes = ", ".join(entry.allow_syscalls)
        note = f" (with `allow-syscalls: [{classes}]`)" if classes else ""
        programs.setdefault(entry.library, []).append(f"`{entry.program}`{note}")
    rows = [f"| `{library}` | {', '.join(programs[library])} |" for library in sorted(programs)]
    return "\n".join(["| Library | Programs |", "|---|---|", *rows]) + "\n"
