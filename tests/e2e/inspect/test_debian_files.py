# SPDX-License-Identifier: Apache-2.0
"""The rewriter and the planner on Debian's own libraries and programs."""

import os
import re
import shutil
import signal

import pytest

from tests.e2e.inspect import (
    CC1PLUS,
    DIVERTED,
    LIBC,
    LIBRARIES,
    LOADER,
    monitor_plan,
    rewrite,
    scan,
)
from tests.support import BUILD, PYTHON, run

SM3 = """
import ctypes
nettle = ctypes.CDLL("libnettle.so.8")
state, digest = ctypes.create_string_buffer(256), ctypes.create_string_buffer(32)
nettle.nettle_sm3_init(state)
nettle.nettle_sm3_update(state, ctypes.c_size_t(3000), b"abc" * 1000)
nettle.nettle_sm3_digest(state, ctypes.c_size_t(32), digest)
print(digest.raw.hex())
"""
# With the earlier passes off, the masks cancel only when GCC reassociates the expression.
PASSES = ("-O2", "-fno-tree-ccp", "-fno-tree-forwprop", "-fno-tree-fre")
MASKS = """
unsigned masks(unsigned a, unsigned b, unsigned c, unsigned d)
{
    unsigned x = a & 0xf0, y = b & 0x0f, z = x & c;
    z &= d;
    return z & y;
}
"""
PUBLIC_KEY = (
    f"-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEA{'kw' * 21}A=\n-----END PUBLIC KEY-----\n"
)


def run_with(library, *command, **options):
    return run(*command, **options, env={**os.environ, "LD_LIBRARY_PATH": str(library.parent)})


WORKLOADS = {
    LIBRARIES / "libcrypto.so.3": lambda file: run_with(
        file, "openssl", "pkey", "-pubin", "-text", input=PUBLIC_KEY
    ),
    LIBRARIES / "libnettle.so.8": lambda file: run_with(file, PYTHON, "-c", SM3),
    CC1PLUS: lambda file: run(file, "-quiet", *PASSES, "-o", "-", input=MASKS),
}


@pytest.mark.parametrize("original", WORKLOADS, ids=lambda path: path.name)
def test_a_rewritten_copy_gives_the_same_results_through_its_changed_sites(tmp_path, original):
    workload = WORKLOADS[original]
    copy = rewrite(original, tmp_path / original.name)
    expected, actual = workload(original), workload(copy)
    assert expected.returncode == 0
    assert expected.stdout
    assert (actual.returncode, actual.stdout, actual.stderr) == (
        0,
        expected.stdout,
        expected.stderr,
    )

    # A breakpoint on each patch in turn shows that the workload runs it.
    image, plan = copy.read_bytes(), monitor_plan(original)
    for hit, site, (address, _) in zip(scan(original), plan["sites"], plan["patches"], strict=True):
        offset = hit["offset"] + address - site["address"]
        copy.write_bytes(image[:offset] + b"\xcc" + image[offset + 1 :])
        assert workload(copy).returncode == -signal.SIGTRAP, f"nothing runs {address:#x}"


@pytest.mark.parametrize("program", ["nginx", "python3", "redis-server", "curl", "openssl"])
def test_services_and_their_libraries_need_no_refusal(program):
    path = shutil.which(program, path="/usr/sbin:/usr/bin")
    files = [path, *re.findall(r"(/\S+) \(0x", run("ldd", path, check=True).stdout)]
    sites = [site for file in files for site in monitor_plan(file)["sites"]]
    assert len(sites) >= 3
    assert [site for site in sites if site["refusal"]] == []


def disassemble(path):
    """Yields (address, mnemonic, operands)."""
    for line in run("objdump", "-d", "--no-show-raw-insn", path, check=True).stdout.splitlines():
        if instruction := re.match(r" *(\w+):\t(\S+) *([^#<]*)", line):
            yield int(instruction[1], 16), instruction[2], instruction[3].strip()


def register(operand):
    name = re.fullmatch(r"%(r\d+)[dwb]?|%[re]?([a-d])[xl]|%[re]?([sd]i|[sb]p)l?", operand)
    return name and (name[1] or name[2] or name[3])


def possible_numbers(code, sources, index):
    """The constants that can be in RAX at code[index], by a backward walk over all branches."""
    numbers, seen, pending = set(), set(), [(index, "a")]
    while pending:
        at, wanted = step = pending.pop()
        if step in seen:
            continue
        seen.add(step)
        before = list(sources.get(code[at][0], []))
        if code[at - 1][1] not in ("jmp", "ret", "hlt"):
            before.append(at - 1)
        for previous in before:
            _, mnemonic, operands = code[previous]
            source, _, destination = operands.rpartition(",")
            if mnemonic in ("call", "syscall") and wanted == "a":
                continue
            if register(destination) != wanted or mnemonic.startswith(("cmp", "test", "push")):
                pending.append((previous, wanted))
            elif mnemonic == "mov" and source.startswith("$"):
                numbers.add(int(source[1:], 16))
            elif mnemonic == "mov" and register(source):
                pending.append((previous, register(source)))
    return numbers


@pytest.mark.parametrize("library", [LIBC, LOADER], ids=lambda path: path.name)
def test_no_chosen_system_call_in_glibc_is_missed(library):
    code, sources = list(disassemble(library)), {}
    for index, (_, mnemonic, operands) in enumerate(code):
        if mnemonic.startswith("j") and not operands.startswith("*"):
            sources.setdefault(int(operands, 16), []).append(index)
    numbers = {
        address: possible_numbers(code, sources, index)
        for index, (address, mnemonic, _) in enumerate(code)
        if mnemonic == "syscall"
    }
    plan = monitor_plan(library, DIVERTED)
    diverted = {site["address"] for site in plan["sites"] if site["kind"] == "syscall"}
    assert not any(site["refusal"] for site in plan["sites"])

    chosen = {address for address in numbers if numbers[address] & set(DIVERTED)}
    assert {9, 10, 13, 59} <= set().union(*(numbers[address] for address in chosen))
    assert chosen <= diverted <= set(numbers)
    assert len(diverted - chosen) <= 5
    rt_sigreturn, vfork = 15, 58
    assert not any(numbers[address] & {rt_sigreturn, vfork} for address in diverted)

    # Every way to a diverted call leads through its patch, and nothing leads into a patch.
    starts = {address for address, _, _ in code}
    for site in diverted:
        start, size = max(patch for patch in plan["patches"] if patch[0] <= site)
        assert start in starts
        assert not sources.keys() & range(start + 1, max(start + size, site + 1))


def test_the_generic_syscall_function_is_diverted():
    symbols = run("nm", "-DS", "--without-symbol-versions", LIBC, check=True).stdout
    start, size = (int(n, 16) for n in re.search(r"(\w+) (\w+) T syscall\n", symbols).groups())
    assert any(
        start <= site["address"] < start + size for site in monitor_plan(LIBC, (9,))["sites"]
    )


def test_the_library_needs_only_memory_functions_and_has_no_variables():
    archive = BUILD / "sdk/inspect/libkeywall_inspect.a"
    symbols = re.findall(r" (\w) (\S+)\n", run("nm", archive, check=True).stdout)
    needed = {name for kind, name in symbols if kind == "U" and not name.startswith("kw_")}
    assert needed <= {"memcpy", "memmove", "memset", "memcmp", "_GLOBAL_OFFSET_TABLE_"}
    assert {kind for kind, _ in symbols} <= set("UTtr")
