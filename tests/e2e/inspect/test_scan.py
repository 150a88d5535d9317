# SPDX-License-Identifier: Apache-2.0
"""`keywall scan`, and how both verbs take bad files."""

import json
import os
import re
import struct
from pathlib import Path

import pytest

from tests.e2e.inspect import LIBC, LOADER, assemble, function, reference_search, scan
from tests.support import keywall, run

TRUE = Path("/usr/bin/true")
X86_64_PROGRAM_OR_LIBRARY = re.compile(rb"\x7fELF\x02\x01.{10}[\x02\x03]\0\x3e\0", re.DOTALL)


def elf_files_under(top):
    found = run("find", top, "-type", "f", "-size", "+1", "-readable", "-print0").stdout
    for path in found.split("\0")[:-1]:
        with open(path, "rb", buffering=0) as file:
            if X86_64_PROGRAM_OR_LIBRARY.match(file.read(20)):
                yield path


@pytest.mark.timeout(900)
def test_scan_agrees_with_a_plain_search_on_every_elf_file_under_usr():
    paths = list(elf_files_under("/usr"))
    hits = []
    for start in range(0, len(paths), 200):
        batch = paths[start : start + 200]
        found = [(hit["file"], hit["offset"], hit["instruction"]) for hit in scan(*batch)]
        assert found == reference_search(*batch)
        hits += found
    assert len(paths) > 500
    assert {str(LIBC), str(LOADER)} <= {file for file, _, _ in hits}


def test_glibc_has_real_instructions():
    found = [(hit["instruction"], hit["kind"]) for hit in scan(LIBC, LOADER)]
    # Later versions of ld.so restore registers for TLS descriptors too.
    assert found in ([("wrpkru", "real")] + [("xrstor", "real")] * count for count in (2, 4))


def test_each_kind_is_told_apart(tmp_path):
    code = """
        wrpkru
        xrstor64 (%rdi)
        wrfsbase %rax
        mov $0xef010f, %eax
        rol $15, %eax
        add %ebp, %edi
        ret
    """
    undeclared = "mov $0x28ae0f, %eax\nret\n"
    data = ".section .rodata\n.byte 0x0f, 0x01, 0xef\n.data\n.fill 8192\n.byte 0x0f, 0x01, 0xef"
    program = assemble(
        tmp_path, function("main", code) + undeclared + data, "-Wl,-z,noseparate-code"
    )
    hits = scan(program)
    assert [(hit["instruction"], hit["kind"]) for hit in hits] == [
        ("wrpkru", "real"),
        ("xrstor", "real"),
        ("wrfsbase", "real"),
        ("wrpkru", "inside"),
        ("wrpkru", "spanning"),
        ("xrstor", "unknown"),
        ("wrpkru", "data"),
    ]
    assert {program.read_bytes()[hit["offset"]] for hit in hits} == {0x0F}
    first = keywall("scan", program, check=True).stdout.splitlines()[0]
    assert first == f"{program}: offset {hits[0]['offset']:#x}: wrpkru (real)"


def test_a_file_full_of_sequences_is_listed_but_not_rewritten(tmp_path):
    program = assemble(tmp_path, function("main", ".rept 50000\nmov $0xef010f, %eax\n.endr\nret"))
    assert [hit["kind"] for hit in scan(program)] == ["inside"] * 50000
    result = keywall("rewrite", program, "-o", tmp_path / "copy")
    assert result.returncode == 1
    assert "more than 16384 sequences" in result.stderr


def test_a_file_name_stays_text(tmp_path):
    name = tmp_path / 'a"\x1b[2J\n.so'
    name.symlink_to(LIBC)
    assert scan(name)[0]["file"] == str(name)
    output = keywall("scan", name, check=True).stdout
    assert "\x1b" not in output
    assert output.count("\n") == 1


def changed(offset, layout, value):
    image = bytearray(TRUE.read_bytes())
    struct.pack_into(layout, image, offset, value)
    return image


def code_segment():
    return TRUE.read_bytes().index(struct.pack("<II", 1, 5), 64)


BAD_FILES = {
    "empty": (lambda: b"", "not an ELF file"),
    "script": (lambda: b"#!/bin/sh\n", "not an ELF file"),
    "cut-header": (lambda: TRUE.read_bytes()[:40], "truncated"),
    "cut-table": (lambda: TRUE.read_bytes()[:100], "truncated"),
    "cut-segment": (lambda: TRUE.read_bytes()[:9000], "truncated"),
    "32-bit": (lambda: changed(4, "B", 1), "another machine"),
    "big-endian": (lambda: changed(5, "B", 2), "another machine"),
    "arm64": (lambda: changed(18, "<H", 183), "another machine"),
    "object": (lambda: changed(16, "<H", 1), "neither a program nor a shared library"),
    "far-table": (lambda: changed(32, "<Q", 2**64 - 8), "truncated"),
    "entry-size": (lambda: changed(54, "<H", 1), "wrong size"),
    "no-segments": (lambda: changed(56, "<H", 0), "no loadable segment"),
    "huge-segment": (lambda: changed(code_segment() + 32, "<Q", 2**64 - 1), "truncated"),
    "overlap": (lambda: changed(code_segment() + 16, "<Q", 0), "overlap"),
    "misaligned": (lambda: changed(code_segment() + 8, "<Q", 1), "within the page"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_file_gets_a_clear_error_and_no_output(tmp_path, case):
    contents, reason = BAD_FILES[case]
    bad = tmp_path / "bad"
    bad.write_bytes(contents())
    for command in (("scan", bad), ("rewrite", bad, "-o", tmp_path / "out")):
        result = keywall(*command)
        assert (result.returncode, result.stdout) == (1, "")
        assert re.fullmatch(f"keywall: {bad}: .*{reason}.*\n", result.stderr)
    assert list(tmp_path.iterdir()) == [bad]


def test_unreadable_files_are_reported_and_the_rest_scanned(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    result = keywall("scan", "--json", tmp_path / "fifo", tmp_path, tmp_path / "gone", LIBC)
    assert result.returncode == 1
    assert result.stderr.count("not a regular file") == 2
    assert "No such file" in result.stderr
    assert [hit["file"] for hit in json.loads(result.stdout)] == [str(LIBC)]
