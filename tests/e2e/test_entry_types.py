# SPDX-License-Identifier: Apache-2.0
"""KW_ENTRY compiles only for the types that a gate carries."""

import pytest

from tests.support import ROOT, run

COMPILERS = {
    "gcc": ("gcc", "-xc", "-std=c11"),
    "clang": ("clang", "-xc", "-std=c11"),
    "g++": ("g++", "-xc++", "-std=c++17"),
}
HEAD = """#include <keywall.h>
#include <stdbool.h>
struct pair { long a, b; }; struct small { int a; }; enum colour { RED }; typedef double real;
typedef int vector __attribute__((vector_size(8)));
"""
GOOD = [
    "void, f, void",
    "bool, f, enum colour a, char b[], volatile short c, int (*d)(int, double), bool e, int g",
    "const double *, f, real *a, const struct pair *b",
    "enum colour, f, unsigned char key[32]",
]
GOOD_IN_ONE = {"-xc": "char, f, size_t n, char bytes[n]", "-xc++": "int, f, const pair &a"}
BAD = [
    "double, f, void",
    "float, f, int a",
    "struct small, f, int a",
    "int, f, const real a",
    "int, f, int a, float b",
    "int, f, int a, int b, long double c, int d",
    "int, f, int a, int b, int c, int d, int e, double g",
    "int, f, __int128_t a",
    "int, f, struct pair a",
    "int, f, int a, struct small b",
    "int, f, const char *format, ...",
    "int, f, int a, __float128 b",
    "int, f, vector a",
]
BAD_IN_GCC = [
    f"int, f, int a, {name} b"
    for name in ("_Float16", "_Float32", "_Float64", "_Float64x _Complex", "_Decimal64")
]


def compiles(compiler, definition, *flags):
    include = f"-I{ROOT}/sdk/include"
    source = f"{HEAD}{definition} {{ __builtin_trap(); }}\n"
    return run(*COMPILERS[compiler], include, "-fsyntax-only", *flags, "-", input=source)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_integers_and_pointers_compile_with_no_warning(compiler):
    for signature in [*GOOD, GOOD_IN_ONE[COMPILERS[compiler][1]]]:
        result = compiles(compiler, f'KW_ENTRY("x", {signature})', "-Wall", "-Wpedantic")
        assert (result.returncode, result.stderr) == (0, ""), signature


@pytest.mark.parametrize("compiler", COMPILERS)
def test_no_other_type_compiles(compiler):
    for signature in BAD + (BAD_IN_GCC if compiler == "gcc" else []):
        result, name, parameters = signature.split(", ", 2)
        assert compiles(compiler, f"{result} {name}({parameters})").returncode == 0
        assert compiles(compiler, f'KW_ENTRY("x", {signature})').returncode, signature
    said = compiles(compiler, 'KW_ENTRY("x", int, f, double a)').stderr
    assert "a gate carries only integers and pointers" in said
