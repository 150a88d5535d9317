# SPDX-License-Identifier: Apache-2.0
"""keywall check: what a policy file may look like, and what is said when it is wrong."""

import json
import resource

import pytest

from tests.support import keywall

HEAD = "version: 1\ndomains:\n  db:\n"
GOOD = HEAD + "    protect: [libsqlite3.so.0]\n"


def errors_of(path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    result = keywall("check", path)
    assert result.returncode == 1
    return [line.removeprefix(f"{path}:") for line in result.stderr.splitlines()]


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        (GOOD + "    outside: readonly\n", "5:14", 'did you mean "read-only"?'),
        (GOOD + "    outsde: read-only\n", "5:5", 'did you mean "outside"?'),
        (GOOD + "    outside:\n\njit: deny\n", "5:13", "the value is empty"),
        (GOOD + "    protect: [libz.so.1]\n", "5:5", "duplicate key"),
        (GOOD + "\toutside: read-only\n", "5:1", "a tab"),
        (GOOD + "    outside:\u00a0read-only\n", "5:13", "no-break space"),
        (GOOD + "# hidden\u2028jit: inspect\n", "5:9", "U+2028"),
        (GOOD + '    outside: "read-only\n', "5:14", "never closed"),
        (GOOD + "    pkey: 010\n", "5:11", "from 1 to 15"),
        (GOOD + "    max-size: 64MB\n", "5:15", 'did you mean "64MiB"?'),
        (GOOD + "    max-size: 99999999999TiB\n", "5:15", "not a size"),
        (GOOD + "    pkey: 3\nbackend: mprotect\n", "5:11", "uses no keys"),
        (GOOD + "---\nversion: 1\n", "6:1", "second YAML document"),
        (GOOD + "return-addresses: shadow\n", "5:1", "not supported by this release"),
        (GOOD + "    private-files: [etc]\n", "5:21", "not an absolute path"),
        (GOOD + "    private-files: [/]\n", "5:21", "close every file"),
        (GOOD + "    allow-syscalls: [file]\n", "5:22", 'did you mean "files"'),
        (GOOD + "    private-files: /a\n    allow-syscalls: []\n", "6:5", 'add "files"'),
        (GOOD + "    shared-file: /a\n", "5:5", "only a protected library"),
        (GOOD + "    max-processes: 2\n", "5:5", "only an sdk domain"),
        (GOOD + "  b:\n    sdk: libz.so.1\n", "6:10", 'neither "program" nor'),
        (GOOD + "  b: {protect: libsqlite3.so.0}\n", "5:16", 'in domain "db" already'),
        (GOOD + "match: {units: [nginx]}\n", "5:17", 'did you mean "nginx.service"?'),
        (GOOD + "match: {programs: [/no/such]}\n", "5:20", "can't find /no/such"),
        (GOOD + '"\\e[2J": 1\n', "5:1", r'"\x1b[2J"'),
        (HEAD + "    outside: read-only\n", "3:3", "exactly one of"),
        (HEAD + "    protect: [libsqlite.so.0]\n", "4:15", 'did you mean "libsqlite3.so.0"?'),
        (HEAD + "    protect: [libc.so.6]\n", "4:15", "can't be protected"),
        (HEAD + "    protect: [/lib64/ld-linux-x86-64.so.2]\n", "4:15", "can't be protected"),
        (HEAD + "    protect: [linux-vdso.so.1]\n", "4:15", "can't be protected"),
        (HEAD + "    protect: [/usr/bin/env]\n", "4:15", "not a shared library"),
        (GOOD.replace("version: 1\n", ""), "1:1", "version is missing"),
        (GOOD.replace("1", "2", 1), "1:10", "not a version"),
        ("version: 1\n", "1:1", "asks for nothing"),
        ("", "1:1", "empty"),
        (",", "1:1", "not valid YAML"),
        ("&a [*a]", "1:5", "its own anchor"),
        (b"ELF\x00", "1:4", "not UTF-8"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_mistake_gets_one_error_with_its_place(tmp_path, text, place, words):
    (error,) = errors_of(tmp_path / "p.yaml", text)
    assert error.startswith(f"{place}: ")
    assert words in error


def test_every_error_is_reported_in_order(tmp_path):
    text = HEAD + "    protect: [libnone.so]\n    pkey: 99\njit: yes\nbakend: pku\n"
    places = [error.split(": ")[0] for error in errors_of(tmp_path / "p.yaml", text)]
    assert places == ["4:15", "5:11", "6:6", "7:1"]
    report = json.loads(keywall("check", "--json", tmp_path / "p.yaml").stdout)
    assert [f"{error['line']}:{error['column']}" for error in report["errors"]] == places


def nested_aliases():
    levels = [f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]" for i in range(12)]
    return "\n".join(["a0: &a0 x", *levels])


OVERSIZED = {
    "1 MiB": lambda: "#" * (2**20 + 1),
    "32 levels": lambda: "[" * 2**20,
    "100000 nodes": lambda: "[" + "a," * 200_000 + "]",
    "what aliases stand for": nested_aliases,
    "4 MiB": lambda: f"- &a {'x' * 500_000}\n" + "- *a\n" * 50_000,
    "1000 errors": lambda: "{" + ",".join(f"k{i}: 1" for i in range(49_000)) + "}",
    "directives": lambda: "".join(f"%TAG !a{i}! b\n" for i in range(50_000)),
}


@pytest.mark.parametrize("limit", OVERSIZED)
def test_input_past_a_limit_is_refused_in_bounded_memory(tmp_path, limit):
    path = tmp_path / "p.yaml"
    path.write_text(OVERSIZED[limit]())
    memory = (100 << 20, 100 << 20)
    result = keywall(
        "check", path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, memory)
    )
    assert result.returncode == 1
    assert limit in result.stderr


def test_a_directory_skips_leftovers_and_names_other_files(tmp_path):
    (tmp_path / "a.yaml").write_text(GOOD + "match: {programs: /usr/bin/env}\n")
    for name in ("a.yaml~", ".a.yaml.swp", "#a.yaml#", "a.yaml.dpkg-old", "b.yaml.txt"):
        (tmp_path / name).write_text(",")
    result = keywall("check", tmp_path, check=True)
    assert result.stdout == "1 policy, no errors\n"
    assert [line.split(":")[0] for line in result.stderr.splitlines()] == [f"{tmp_path}/b.yaml.txt"]


@pytest.mark.parametrize("what", ["a.yaml", "."])
def test_a_directory_refuses_what_others_can_write(tmp_path, what):
    (tmp_path / "a.yaml").write_text(GOOD)
    keywall("check", tmp_path, check=True)
    (tmp_path / what).chmod(0o777)
    result = keywall("check", tmp_path)
    assert result.returncode == 1
    assert "chmod go-w" in result.stderr


@pytest.mark.parametrize(
    ("first", "second", "overlap"),
    [("", "", True), ("a", "", True), ("", "a", True), ("a", "a", True), ("a", "b", False)],
)
def test_policies_overlap_unless_their_units_differ(tmp_path, first, second, overlap):
    (tmp_path / ".link").symlink_to("/usr/bin/env")
    for name, program, unit in (("x", "/usr/bin/env", first), ("y", tmp_path / ".link", second)):
        units = f", units: {unit}.service" if unit else ""
        (tmp_path / f"{name}.yaml").write_text(GOOD + f"match: {{programs: {program}{units}}}\n")
    result = keywall("check", tmp_path)
    assert result.returncode == int(overlap)
    assert (f"overlaps {tmp_path}/x.yaml:5" in result.stderr) == overlap
