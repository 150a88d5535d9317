# SPDX-License-Identifier: Apache-2.0
"""Follows a page of the manual as its reader would, and compares what the commands print."""

import re
import shlex

from tests.support import ROOT

BLOCK = re.compile(r"(?:Save\s+this\s+as\s+`(\S+)`:\n\n)?^```(\w*)\n(.*?)^```$", re.M | re.S)
# What differs from run to run: times, addresses and process ids.
VARYING = re.compile(
    r"\d{4}-\d\d-\d\dT[\d:.]+Z|0x[0-9a-f]+|(?<=\[)\d+(?=\])|^\d+(?= +\w+\.service)"
)


def blocks(page, language):
    found = BLOCK.findall((ROOT / page).read_text())
    return [text for _, kind, text in found if kind == language]


def steps(page):
    """Each shell command with the output that the page shows. Saving a file is one too."""
    for path, language, text in BLOCK.findall((ROOT / page).read_text()):
        if path:
            yield f"printf %s {shlex.quote(text)} >{path}", ""
        elif language == "console":
            parts = re.split(r"^[#$] (.*)\n", text, flags=re.M)[1:]
            yield from zip(parts[::2], parts[1::2], strict=True)


def shows(shown, output):
    """Whether the output is what a page shows. There, a line "..." stands for any lines."""

    def lines(text):
        return [" ".join(VARYING.sub("N", line).split()) + "\n" for line in text.splitlines()]

    pattern = (r"(?:.*\n)*" if line == "...\n" else re.escape(line) for line in lines(shown))
    return re.fullmatch("".join(pattern), "".join(lines(output))) is not None


def follow(page, shell):
    """shell(script) gives a CompletedProcess. Returns how many steps there were."""
    count, wrong = 0, []
    for command, shown in steps(page):
        result = shell(f"exec 2>&1\n{command}")
        print(f"# {command}\n{result.stdout}", end="")
        count += 1
        if result.returncode or not shows(shown, result.stdout):
            wrong.append(
                f"{command}\nexited with {result.returncode}, and printed\n{result.stdout}"
            )
    assert not wrong, "\n".join(wrong)
    return count
