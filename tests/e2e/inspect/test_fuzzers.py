# SPDX-License-Identifier: Apache-2.0
"""Runs the libFuzzer targets under ASan and UBSan: briefly, or under --long for a soak."""

import pytest

from tests.e2e.fuzzing import fuzz
from tests.e2e.inspect import assemble, function
from tests.support import ROOT

CODE = """
    .cfi_lsda 0x1b, lsda
    mov $0xef010f, %eax
    mov $0xae0f, %ax
    sub %ecx, %eax
    call *0x28ae0f(%rdi)
    mov $9, %eax
    syscall
    lea lsda(%rip), %rdx
    jmp *%rdx
"""
REST = """
    .type named, @function
    named: imul $0xef010f, 0xef010f(%rax), %ecx
    ret
    .size named, . - named
    .section .gopclntab, "a"
    .quad 0xfffffff1, 1, 0, _start, 0, 0, 0, 0, 72, 0, 64
    .section .gcc_except_table, "a"
    lsda: .byte 0xff, 0xff, 1, 4, 0, 1, 1, 0
"""
DATA_PAGE = ".section .rodata\n.balign 4096\n.byte 0x0f, 0x01, 0xef"


def elf_seeds(directory):
    for code, rest, options in (
        (CODE, "", "-Wl,--eh-frame-hdr"),
        (CODE + "wrpkru", "", "-Wl,--no-eh-frame-hdr"),
        (CODE, "mov $0xef010f, %eax", "-s"),
        (CODE, DATA_PAGE, "-Wl,--eh-frame-hdr"),
    ):
        text = function("_start", code) + rest + "\n.text" + REST
        layout = "-Wl,-z,noseparate-code,--build-id=none"
        yield assemble(directory, text, "-static", "-nostdlib", layout, options).read_bytes()


def code_seeds(_):
    for text in ("48 81 84 24 0f 01 ef 00 0f ae 28 00", "66 b8 0f ae 29 c8", "0f ae 6c 24 40"):
        yield bytes.fromhex(f"05 90 {text} c3 cc cc cc cc cc")


@pytest.mark.parametrize("runs", [30_000, pytest.param(1_000_000, marks=pytest.mark.long)])
@pytest.mark.parametrize(
    ("target", "seeds", "size"), [("elf", elf_seeds, 8192), ("rewrite", code_seeds, 96)]
)
@pytest.mark.timeout(1800)
def test_fuzzing_finds_nothing(tmp_path, target, seeds, size, runs):
    words = f"-dict={ROOT}/tests/fuzz/inspect/sequences.dict"
    assert fuzz(tmp_path, target, seeds(tmp_path), size, runs, words) > 800
