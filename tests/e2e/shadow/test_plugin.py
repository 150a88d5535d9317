# SPDX-License-Identifier: Apache-2.0
"""What keywall-gcc makes of its options and of a program's functions."""

import json
import re

import pytest

from tests.e2e.shadow.programs import DIVERT, KEYWALL_GCC, assert_stopped, shadowed
from tests.support import ROOT, TESTBIN, keywall, run

HERE = ROOT / "tests/e2e/shadow"
ASSEMBLE = ("-O2", "-S", "-xc", "-", "-o-")
FUNCTIONS = """
void use(void *); struct big { long words[8]; } make(void);
void text(void) { char a[8]; use(a); }
void nested_text(void) { struct { int n; char a[2][8]; } s; use(&s); }
void dynamic(int n) { use(__builtin_alloca(n)); }
void short_text(void) { char a[7]; use(a); }
void numbers(void) { int a[4]; use(a); }
void address(void) { int n; use(&n); }
void parameter(int n) { use(&n); }
long result(void) { return make().words[1]; }
void caller(void) { use(0); use(0); }
int leaf(int n) { return n + 1; }
__attribute__((no_shadow_stack)) void exempt(void) { char a[8]; use(a); }
void endless(void) { char a[8]; for (;;) use(a); }
"""
CHAR = {"text", "nested_text", "dynamic"}
STRONG = CHAR | {"short_text", "numbers", "address", "parameter", "result"}

# A static chain arrives in r10, and a tail call can be short of every register but r11.
REGISTERS = """
#include <stdio.h>
typedef long wide(long, long, long, long, long, long, ...);
__attribute__((noipa)) long sum(long a, long b, long c, long d, long e, long f, ...)
{ return a + b + c + d + e + f; }
__attribute__((noipa)) long relay(long a, wide *to, void *chain)
{ puts("relay"); return __builtin_call_with_static_chain(to(a, 2, 3, 4, 5, 6, 1.0), chain); }
int main(int count, char **words)
{
    __attribute__((noipa)) long inner(void) { puts("inner"); return count + 6; }
    printf("%ld\\n", inner());
    printf("%ld\\n", relay(1, sum, words));
}
"""


def assembly(source, *flags):
    return run(KEYWALL_GCC, "-O2", *flags, "-S", "-xc", "-", "-o-", input=source, check=True).stdout


def build(output, source, *flags):
    run(KEYWALL_GCC, "-O2", *flags, "-xc", "-", "-o", output, input=source, check=True)
    return output


def bodies(text):
    return dict(re.findall(r"(?ms)^(\w+):\n(.*?)\.cfi_endproc", text))


@pytest.mark.parametrize(
    ("flags", "covered"),
    [
        (["--keywall-scope=char"], CHAR),
        (["--keywall-scope=strong"], STRONG),
        ([], STRONG),
        (["--keywall-scope=all"], STRONG | {"caller", "leaf"}),
    ],
)
def test_a_scope_covers_its_functions(flags, covered):
    functions = bodies(assembly(FUNCTIONS, *flags))
    assert {name for name, body in functions.items() if "__keywall_mismatch" in body} == covered


def test_the_shadow_is_left_alone_until_a_call_may_change_r11():
    source = """
    void use(void *);
    __attribute__((noinline, no_shadow_stack)) static int twice(int n) { return 2 * n; }
    int seldom(int n) { int m = twice(n); if (m > 99) { int k = m; use(&k); } return m; }
    void often(int n) { while (n--) use(&n); }
    """
    functions = bodies(assembly(source))
    assert re.findall(r"twice|__keywall_write|use", functions["seldom"]) == (
        ["twice", "__keywall_write", "use"]
    )
    assert functions["seldom"].index("ret\n") < functions["seldom"].index("__keywall_link")
    assert functions["often"].index("__keywall_write") < functions["often"].index("subq")


def test_a_callee_with_assembly_is_not_trusted_to_leave_r11_alone():
    source = """
    __attribute__((noinline, no_shadow_stack)) static void callee(void) { asm volatile("syscall"); }
    int caller(void) { callee(); return 1; }
    """
    assert "__keywall_write" in bodies(assembly(source, "--keywall-scope=all"))["caller"]


def test_rbp_is_the_last_register_to_be_used():
    source = "long f(void); long g(long a, long b, long c) { return f() * a + f() * b + f() * c; }"
    assert "%rbp" in run("gcc", *ASSEMBLE, input=source, check=True).stdout
    assert "%rbp" not in assembly(source, "--keywall-scope=all")


@pytest.mark.parametrize("strict", [False, True])
def test_endbr64_stays_first_and_only_true_properties_are_claimed(tmp_path, strict):
    flags = ["--keywall-scope=all", "-fcf-protection", *["--keywall-strict"] * strict]
    functions = bodies(assembly(FUNCTIONS, *flags))
    assert len(functions) == 12
    for body in functions.values():
        assert re.search(r"(?m)^\t(\w+)", body)[1] == "endbr64"
    notes = run("readelf", "-n", build(tmp_path / "a.o", FUNCTIONS, "-c", *flags)).stdout
    assert ("IBT" in notes, "SHSTK" in notes) == (True, not strict)


def test_endbr64_stays_where_a_call_returns_by_a_jump():
    source = "int swap(void) __attribute__((indirect_return)); int f(void) { return swap() + 1; }"
    text = assembly(source, "--keywall-scope=all", "-fcf-protection")
    assert re.search(r"call\tswap\S*\n\tendbr64\n[^:]*mov \(%r11\), %r11", text), text


def test_covered_code_has_no_key_switch_of_its_own():
    assert json.loads(keywall("scan", "--json", DIVERT, TESTBIN / "divert-strict").stdout) == []


@pytest.mark.parametrize("mode", ["all", "strict"])
def test_a_covered_program_runs_without_keywall(mode):
    assert run(TESTBIN / f"ordinary-{mode}", check=True).stdout == (
        run(TESTBIN / "ordinary-plain", check=True).stdout
    )


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--keywall-scope=most", "has no option .scope=most.; use"),
        ("--keywall-strict=no", "has no option .strict=no.; use"),
        ("-m32", "needs x86-64 code"),
        ("-ffixed-r11", "needs r10 and r11"),
        ("-fsplit-stack", "does not work with -fsplit-stack"),
    ],
)
def test_an_option_that_cannot_work_is_an_error(flag, words):
    result = run(KEYWALL_GCC, flag, "-S", "-xc", "-", "-o-", input="int x;")
    assert result.returncode == 1 and re.search(words, result.stderr), result.stderr


def test_the_count_leaves_out_what_the_linker_drops(tmp_path):
    def marks(*flags):
        source = "int unused(void) { return 1; } int main(void) { return 0; }"
        program = build(tmp_path / "a", source, "--keywall-scope=all", *flags)
        return int(re.search(r"keywall_marks +(\d+)", run("size", "-A", program).stdout)[1]) - 1

    assert (marks(), marks("-ffunction-sections", "-Wl,--gc-sections")) == (2, 1)


def test_a_direct_call_to_another_unit_skips_the_public_entry(tmp_path):
    flags = ["--keywall-scope=all", "--keywall-strict"]
    callee = build(tmp_path / "callee.o", "int far(void) { return 7; }", "-c", *flags)
    source = "int far(void); int main(void) { return far() + 1; }"
    caller = build(tmp_path / "caller.o", source, "-c", *flags)
    run(KEYWALL_GCC, caller, callee, "-o", tmp_path / "a", check=True)
    assert run(tmp_path / "a").returncode == 8
    rows = [
        line.split() for line in run("nm", "--defined-only", tmp_path / "a").stdout.splitlines()
    ]
    places = {name: int(address, 16) for address, _, name in rows}
    assert places["far.direct"] == places["far"] + len(b"\x4c\x8b\x1c\x24")  # mov (%rsp), %r11


@pytest.mark.needs_keys
@pytest.mark.parametrize("flags", [[], ["--keywall-strict"]])
def test_r10_and_r11_keep_their_other_uses(backend, tmp_path, flags):
    assert "jmp\t*%r11" in assembly(REGISTERS)
    program = build(tmp_path / "a", REGISTERS, "--keywall-scope=all", *flags)
    assert shadowed(tmp_path, program, check=True).stdout == "inner\n7\nrelay\n21\n"


@pytest.mark.needs_keys
@pytest.mark.parametrize(
    "flags",
    [
        "-O0",
        "-Os -g -masm=intel -fno-plt",
        "-O3 -flto --keywall-strict",
        "-no-pie -fno-pie -fno-omit-frame-pointer -fstack-clash-protection --keywall-strict",
        "-s -fPIC -ffunction-sections -Wl,--gc-sections --keywall-strict",
    ],
)
def test_it_holds_with_other_options(backend, tmp_path, flags):
    source = (HERE / "divert.c").read_text()
    program = build(tmp_path / "a", source, "--keywall-scope=all", *flags.split())
    for way in ("caller", "handler"):
        assert run(program, way).stdout == "diverted\n"
        assert_stopped(shadowed(tmp_path, program, way), ".* changed return address")
    assert shadowed(tmp_path, program, "sum", check=True).stdout == "2001000\n"


@pytest.mark.needs_keys
def test_a_body_can_start_with_a_call(backend, tmp_path):
    source = """
    #define APART __attribute__((noinline)) static int
    volatile int count;
    APART next(void) { return ++count; }
    APART once(void) { return next() + 1; }
    APART twice(void) { next(); return next() + 1; }
    int main(void) { return once() + twice(); }
    """
    for body in map(bodies(run("gcc", *ASSEMBLE, input=source).stdout).get, ("once", "twice")):
        assert re.search(r"(?m)^\t(\w+)", body)[1] == "call"
    program = build(tmp_path / "a", source, "--keywall-scope=all", "--keywall-strict")
    assert shadowed(tmp_path, program).returncode == 6


@pytest.mark.needs_keys
def test_a_file_without_relro_is_refused(backend, tmp_path):
    result = shadowed(tmp_path, build(tmp_path / "a", "int main(void) {}", "-Wl,-z,norelro"))
    assert result.returncode == 125 and "link it with -Wl,-z,relro" in result.stderr
