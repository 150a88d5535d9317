# SPDX-License-Identifier: Apache-2.0
"""`keywall rewrite` on linked programs that each hold one hard case."""

import json
import os
import signal
import stat

import pytest

from tests.e2e.inspect import LIBC, assemble, function, monitor_plan, rewrite, scan
from tests.support import keywall, run

SEQUENCE = ".byte 0x0f, 0x01, 0xef"
RETURN_0 = function("main", "xor %eax, %eax\nret")
IMMEDIATE = function("main", "mov $0xef010f2a, %eax\nret")


def assert_same_result(program, status, *arguments):
    assert scan(program)
    copy = rewrite(program, program.with_name("copy"))
    assert run(program, *arguments).returncode == status
    assert run(copy, *arguments).returncode == status


def refusal_of(program):
    result = keywall("rewrite", "--json", program, "-o", program.with_name("copy"))
    assert result.returncode == 1
    assert not program.with_name("copy").exists()
    (site,) = json.loads(result.stdout)
    assert f"{program}: offset {site['offset']:#x}: " in result.stderr
    return site["refusal"]


@pytest.mark.parametrize("options", ["-pie", "-no-pie", "-s", "-fuse-ld=gold"])
def test_a_rewritten_program_runs(tmp_path, options):
    assert_same_result(assemble(tmp_path, IMMEDIATE, options), 42)


@pytest.mark.parametrize("declared", ["symbol", "unindexed-unwind-data"])
def test_functions_are_found_without_an_unwind_index(tmp_path, declared):
    code = "mov $60, %eax\nmov $0xef010f2a, %edi\nsyscall\n"
    symbol = f".globl _start\n.type _start, @function\n_start:\n{code}.size _start, . - _start"
    text = symbol if declared == "symbol" else function("_start", code)
    assert_same_result(assemble(tmp_path, text, "-static", "-nostdlib"), 42)


def hemmed_in(entry, tail=""):
    """The only room for a jump is over `hidden`, which none of main's branches leads to."""
    body = f"""
        jo 1f
        jo 2f
        jo 3f
        {entry}
    1:  mov $0xae0f, %ax
    hidden:
        sub %ecx, %eax
    2:  nop
    3:  mov $42, %eax
        ret
    """
    return function("main", body) + function("next", "ret") + tail


TABLE_JUMP = "lea table(%rip), %rdx\nmovslq (%rdx), %rax\nadd %rdx, %rax\njmp *%rax"
LANDING_PAD = """.section .gcc_except_table, "a"
    lsda: .byte 0xff, 0xff, 1, 4, 0, 1
    .uleb128 {} - main
    .byte 0"""
HIDDEN_ENTRIES = {
    "jump-table": (TABLE_JUMP, ".section .rodata\ntable: .long next - table, {} - table"),
    "pointer": ("", ".data\n.balign 8\n.quad {}"),
    "cold-part": ("", '.section .text.unlikely, "ax"\njmp {}'),
    "neighbour": ("", "jmp {}"),
    "landing-pad": (".cfi_lsda 0x1b, lsda", LANDING_PAD),
}


@pytest.mark.parametrize("way", HIDDEN_ENTRIES)
def test_a_hidden_branch_target_is_never_overwritten(tmp_path, way):
    entry, tail = HIDDEN_ENTRIES[way]
    assert "no room" in refusal_of(assemble(tmp_path, hemmed_in(entry, tail.format("hidden"))))
    control = assemble(tmp_path, hemmed_in(entry, tail.format("next")))
    rewrite(control, tmp_path / "copy")


def test_an_exception_unwinds_through_a_moved_call(tmp_path):
    caller = tmp_path / "caller.cpp"
    caller.write_text("""
        extern "C" void through(void (**)());
        void (*thrower)() = [] { throw 42; };
        int main() { try { through(&thrower); } catch (int n) { return n; } }
    """)
    body = """
        push %rbx
        .cfi_adjust_cfa_offset 8
        mov $0xef0000, %eax
        sub %rax, %rdi
        sub $0x10f, %rdi
        call *0xef010f(%rdi)
        ud2
    """
    assert_same_result(assemble(tmp_path, function("through", body), caller, "-lstdc++"), 42)


def table_program(directory, table, *options):
    """Returns the table's second byte; with an argument, calls a RET in the table instead."""
    body = "cmp $1, %edi\njne table + 3\nmovzbl table + 1(%rip), %eax\nret"
    return assemble(directory, function("main", body) + table, *options)


NOISE = f"table: {SEQUENCE}\nxor %eax, %eax\nret\n.fill 1400, 3, 0x600706\n"
TABLES = {
    "rodata": (f".section .rodata\n.balign 4096\n{NOISE}", "-Wl,-z,noseparate-code"),
    "between-functions": (f".balign 4096\n{NOISE}" + function("next", "ret"), "-s"),
    "object": (f".balign 4096\n.type table, @object\n{NOISE}.size table, . - table", "-pie"),
}


@pytest.mark.parametrize("place", TABLES)
def test_a_data_page_keeps_its_bytes_and_loses_execute_permission(tmp_path, place):
    program = table_program(tmp_path, *TABLES[place])
    assert [hit["kind"] for hit in scan(program)] == ["data"]
    assert_same_result(program, 1)
    assert run(program, "execute").returncode == 0
    assert run(tmp_path / "copy", "execute").returncode == -signal.SIGSEGV


def test_data_on_a_page_with_code_is_refused(tmp_path):
    text = f"{RETURN_0}.section .rodata\n{SEQUENCE}"
    program = assemble(tmp_path, text, "-Wl,-z,noseparate-code")
    assert refusal_of(program) == "data that shares its page with code"


def test_undeclared_bytes_are_refused(tmp_path):
    assert "code or data" in refusal_of(assemble(tmp_path, RETURN_0 + SEQUENCE))


def test_text_relocations_are_refused(tmp_path):
    program = assemble(tmp_path, IMMEDIATE + ".quad main", "-Wl,-z,notext")
    assert "text relocations" in refusal_of(program)


def test_another_segments_bytes_on_a_code_page_are_blanked_only_in_memory(tmp_path):
    text = f"{RETURN_0}.data\n{SEQUENCE}"
    program = assemble(tmp_path, text, "-Wl,-z,noseparate-code,-z,norelro")
    assert "shares its page" in refusal_of(program)
    plan = monitor_plan(program)
    assert [site["refusal"] for site in plan["sites"]] == [""]
    assert plan["patches"] == [[plan["sites"][0]["address"], 1]]


def test_a_real_instruction_is_left_to_the_monitor_and_an_old_output_kept(tmp_path):
    output = tmp_path / "out"
    output.write_text("old")
    result = keywall("rewrite", LIBC, "-o", output)
    assert result.returncode == 1
    assert "wrpkru (real): a real instruction" in result.stderr
    assert output.read_text() == "old"


def test_a_clean_file_is_copied_without_its_set_user_id_bit(tmp_path):
    program = assemble(tmp_path, RETURN_0)
    program.chmod(0o4755)
    copy = rewrite(program, tmp_path / "copy")
    assert copy.read_bytes() == program.read_bytes()
    assert not copy.stat().st_mode & stat.S_ISUID


def test_a_file_can_be_rewritten_in_place(tmp_path):
    program = assemble(tmp_path, IMMEDIATE)
    assert run(rewrite(program, program)).returncode == 42


def test_a_special_file_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    assert keywall("rewrite", "/usr/bin/true", "-o", tmp_path / "fifo").returncode == 1
    assert (tmp_path / "fifo").is_fifo()
