# SPDX-License-Identifier: Apache-2.0
"""The compiler checks each shipped profile's sizes, offsets and parameters against the headers."""

import re

import pytest
from ruamel.yaml import YAML

from tests.support import ROOT, keywall, run

PROFILES = sorted(path.stem for path in (ROOT / "policies/profiles").iterdir())
XML_HEADERS = (
    "tree HTMLtree c14n catalog debugXML parserInternals schematron uri xmlreader xmlsave "
    "xmlschemastypes xmlwriter xpathInternals xpointer"
)
HEADERS = {
    "libarchive.so.13": "archive archive_entry",
    "libbrotlidec.so.1": "brotli/decode",
    "libbz2.so.1.0": "bzlib",
    "libexpat.so.1": "expat",
    "liblzma.so.5": "lzma",
    "libmagic.so.1": "magic",
    "libsqlite3.so.0": "sqlite3",
    "libxml2.so.2": " ".join(f"libxml/{name}" for name in XML_HEADERS.split()),
    "libyaml-0.so.2": "yaml",
    "libz.so.1": "zlib",
    "libzstd.so.1": "zstd zdict",
}
FLAGS = [
    *("-I/usr/include/libxml2", "-D_GNU_SOURCE", "-DZSTD_STATIC_LINKING_ONLY"),
    *("-DSQLITE_ENABLE_SESSION", "-DSQLITE_ENABLE_PREUPDATE_HOOK"),
]
# The C for those of a profile's structs that aren't named as in the header.
TYPES = {
    r"\w*(de|in)flating": "z_stream",
    r"\w*compressing": "bz_stream",
    "idle_stream": "lzma_stream",
    "stable_buffer": "ZSTD_outBuffer",
    "inflate_window": "char[1 << MAX_WBITS]",
}
# Where the profile describes a later version's struct.
ONLY_IF = {"sqlite3_module": "SQLITE_VERSION_NUMBER >= 3044000"}
POINTER = 5  # To __builtin_classify_type.


def prototypes(listing):
    """The types of each function's parameters, from the compiler's -aux-info."""
    found = {}
    for name, text in re.findall(r"(\w+) \((?!\*)(.*)\);", listing):
        types, depth = [""], 0
        for letter in text:
            depth += (letter == "(") - (letter == ")")
            if letter == "," and not depth:
                types.append("")
            else:
                types[-1] += letter
        found[name] = [one.strip() for one in types if one != "void"]
    return found


def listed(rules):
    return [str(rule) for rule in (rules if isinstance(rules, list) else [rules])]


def claims_of_rule(rule, value):
    """What must hold of a C expression for the rule to fit it."""
    if rule in ("_", "fixed", "ends") or rule.startswith("remember"):
        return
    if number := re.fullmatch(r"[iu](\d+)", rule):
        yield f"sizeof({value}) * 8 == {number[1]}"
        return
    yield f"(__builtin_classify_type({value}) == {POINTER}) == {int(rule != 'descriptor')}"
    if number := re.match(r"out [iu](\d+)\b", rule):
        # GCC gives void the size 1.
        yield f"sizeof(*{value}) * 8 == {number[1]} || sizeof(*{value}) == 1"
    if rule.startswith(("out pointer", "pointer to")):
        yield f"__builtin_classify_type(*{value}) == {POINTER}"


def claims_of_struct(name, struct):
    c_type = next((TYPES[pattern] for pattern in TYPES if re.fullmatch(pattern, name)), name)
    yield f"sizeof({c_type}) == {struct['size']}"
    for field, rules in struct.get("fields", {}).items():
        offset, _, rule = listed(rules)[0].partition(" ")
        yield f"offsetof({c_type}, {field}) == {offset}"
        yield from claims_of_rule(rule, f"(({c_type} *)0)->{field}")


def claims_of_function(parameters, types):
    if "ZSTD_customMem" in types:  # The profile has to count registers and the stack's words.
        return
    rules = [rules for name, rules in parameters.items() if name != "returns"]
    yield f"{len(rules)} <= {len(types)} || {int('...' in types)}"
    for listing, c_type in zip(rules, types, strict=False):
        if c_type != "..." and "va_list" not in c_type:
            for rule in listed(listing):
                yield from claims_of_rule(rule, f"(*(__typeof__({c_type}) *)0)")


def complaints(library, profile, folder):
    source = folder / "claims.c"
    names = ["stdarg", "stddef", "stdio", *HEADERS[library].split()]
    lines = [f"#include <{name}.h>" for name in names]
    source.write_text("\n".join(lines))
    run("gcc", *FLAGS, "-fsyntax-only", "-aux-info", folder / "listing", source, check=True)
    declared = prototypes((folder / "listing").read_text())

    for name, struct in profile.get("structs", {}).items():
        claims = [f'_Static_assert({one}, "{name}");' for one in claims_of_struct(name, struct)]
        lines += [f"#if {ONLY_IF.get(name, 1)}", *claims, "#endif"]
    optional = "|".join(profile.get("optional", [])).replace("*", ".*")
    for key, parameters in profile["functions"].items():
        for name in key.replace(",", " ").split():
            if name in declared or not re.fullmatch(optional, name):
                claims = claims_of_function(parameters, declared[name])
                lines += [f'_Static_assert({one}, "{name}");' for one in claims]
    source.write_text("\n".join(lines))
    return run("gcc", *FLAGS, "-fsyntax-only", "-w", source).stderr


def shipped(library):
    return YAML(typ="safe").load(ROOT / f"policies/profiles/{library}.yaml")


@pytest.mark.parametrize("library", HEADERS)
def test_a_profile_agrees_with_the_headers(library, tmp_path):
    assert complaints(library, shipped(library), tmp_path) == ""


def test_a_wrong_offset_and_a_shifted_parameter_are_found(tmp_path):
    profile = shipped("libz.so.1")
    profile["structs"]["gz_header"]["fields"]["name_max"] = "52 u32"
    profile["functions"]["gzread"] = {"file": "_", "len": "u32"}
    found = re.findall(r'assertion failed: "(\w+)"', complaints("libz.so.1", profile, tmp_path))
    assert found == ["gz_header", "gzread"]


@pytest.mark.parametrize("library", PROFILES)
def test_a_profile_fits_the_installed_library(library, write_policy):
    policy = write_policy(f"version: 1\ndomains:\n  library:\n    confine: [{library}]\n")
    result = keywall("check", policy)
    assert result.returncode == 0, result.stderr
