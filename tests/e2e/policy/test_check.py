# SPDX-License-Identifier: Apache-2.0
"""keywall check: what a policy file may look like, and what is said when it is wrong."""

import json
import os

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
        (GOOD + "    outside: # Why: é.\n# More.\njit: deny\n", "5:13", "the value is empty"),
        (HEAD + "    tls-keys: [/é, é]\n", "4:20", '"é" is not an absolute path'),
        (HEAD + "    protect: &a: libz.so.1\n", "4:16", "not valid YAML"),
        (GOOD + "  &a: {sdk: program}\n", "5:3", "YAML parsers differ"),
        (HEAD + r'    tls-keys: "/a\_b"', "4:15", "YAML parsers differ"),
        ("&a a\nb", "1:1", "YAML parsers differ"),
        (GOOD + "    protect: [libz.so.1]\n", "5:5", "duplicate key"),
        (GOOD + "\toutside: read-only\n", "5:1", "a tab"),
        (GOOD + "    outside:\u00a0read-only\n", "5:13", "no-break space"),
        (GOOD + "  \t  outside: read-only\n", "5:3", "a tab"),
        (GOOD + "\u00a0   outside: read-only\n", "5:1", "no-break space"),
        ((GOOD + "    outsde: 1\n").replace("\n", "\r\n").encode("utf-16"), "5:5", '"outside"?'),
        ("```yaml\n" + GOOD + "```\n", "1:1", "a Markdown code fence"),
        ('{\n  // Why.\n  "version": 1\n}', "2:3", "not a comment"),
        ('{"$schema": "é", // Why.\n  "version": 1\n}', "1:18", "not a comment"),
        ('{"version": 1, "jit": "deny", "jit": "inspect"}', "1:31", "duplicate key"),
        ('{"version": 1, "jit": null}', "1:23", "the value is empty"),
        (HEAD + r'    tls-keys: "/\ud83d\udd11"', "4:19", "write the character itself"),
        (HEAD + "    protect:\n      - libz.so.1\n      -\n", "6:8", "the value is empty"),
        (HEAD + "    <<: *base\n", "4:9", 'no anchor "&base"'),
        (HEAD + "    <<: {protect: libz.so.1, pky: 3}\n", "4:30", 'did you mean "pkey"?'),
        (GOOD + "# hidden\u2028jit: inspect\n", "5:9", "U+2028"),
        (GOOD + '    outside: "read-only\n', "5:14", "never closed"),
        (GOOD + "    pkey: 010\n", "5:11", "from 1 to 15"),
        (GOOD + "    max-size: 64MB\n", "5:15", 'did you mean "64MiB"?'),
        (GOOD + "    max-size: 99999999999TiB\n", "5:15", "not a size"),
        (GOOD + "    pkey: 3\nbackend: mprotect\n", "5:11", "uses no keys"),
        (GOOD + "---\nversion: 1\n", "6:1", "second YAML document"),
        (GOOD + "return-addresses: sign\n", "5:19", 'needs arm64; on x86-64, use "shadow"'),
        (GOOD + "return-addresses: shadow\nbackend: mprotect\n", "5:19", "mprotect back end"),
        ("version: 1\nreturn-addresses: shadow\nmin-level: full\n", "2:19", "level basic"),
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
        (GOOD + "match: {programs: /usr/bin/zcat}\n", "5:19", "is a script"),
        (HEAD + "    tls-keys: [/a?_.key, a??]\n", "4:26", '"a??" is not an absolute path'),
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


@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["plain", "marked"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16le", "utf-16be", "utf-32le", "utf-32be"])
def test_what_is_no_character_may_stand_only_in_a_comment(tmp_path, encoding, mark):
    def errors(line):
        text = f"{mark}{GOOD}{line}\nmode: é\U0001f511\n"
        return errors_of(tmp_path / "p.yaml", text.encode(encoding, "surrogatepass"))

    (error,) = errors("# Half a pair: \ud83d")
    assert error.startswith('6:7: mode: "é\U0001f511" is not a value')
    (error,) = errors("jit: \ud83d")
    assert error.startswith("5:6: this is not UTF-8")


@pytest.mark.parametrize("name", ["null", "&a NULL", "nullable"])
def test_a_word_for_no_value_can_be_a_name(write_policy, name):
    keywall("check", write_policy(GOOD.replace("db:", f"{name}:")), check=True)


def test_every_error_is_reported_in_order(tmp_path):
    text = HEAD + "    protect: [libnone.so]\n    pkey: 99\njit: yes\nbakend: pku\n"
    places = [error.split(": ")[0] for error in errors_of(tmp_path / "p.yaml", text)]
    assert places == ["4:15", "5:11", "6:6", "7:1"]
    report = json.loads(keywall("check", "--json", tmp_path / "p.yaml").stdout)
    assert [f"{error['line']}:{error['column']}" for error in report["errors"]] == places


def test_a_directory_skips_leftovers_and_names_other_files(tmp_path):
    (tmp_path / "a.yaml").write_text(GOOD + "match: {programs: /usr/bin/env}\n")
    (tmp_path / "profiles.d").mkdir(0o755)
    endings = ("dpkg-old", "dpkg-dist", "dpkg-new", "dpkg-tmp", "ucf-dist", "bak", "orig", "save")
    leftovers = [f"a.yaml.{ending}" for ending in endings]
    for name in ("a.yaml~", ".a.yaml.swp", "#a.yaml#", ".#a.yaml", *leftovers, "b.yaml.txt"):
        (tmp_path / name).write_text(",")
    result = keywall("check", tmp_path, check=True)
    assert result.stdout == "1 policy, no errors\n"
    assert [line.split(":")[0] for line in result.stderr.splitlines()] == [f"{tmp_path}/b.yaml.txt"]


@pytest.fixture
def installed(tmp_path):
    """A directory of policies, one of which is reached through two links."""
    for name in ("etc", "etc/policies.d", "etc/policies.d/profiles.d", "links", "store"):
        (tmp_path / name).mkdir(0o755)
    for name in ("etc/policies.d/a.yaml", "store/b.yaml"):
        (tmp_path / name).touch(0o644)
        (tmp_path / name).write_text(GOOD)
    (tmp_path / "links/current").symlink_to(tmp_path / "store")
    (tmp_path / "etc/policies.d/b.yaml").symlink_to("../../links/current/b.yaml")
    assert keywall("check", tmp_path / "etc/policies.d").stdout == "2 policies, no errors\n"
    return tmp_path / "etc/policies.d"


WAY = ["a.yaml", ".", "..", "profiles.d", "../../links", "../../store", "../../store/b.yaml"]


@pytest.mark.parametrize("bit", [0o020, 0o002])
@pytest.mark.parametrize("what", WAY)
def test_a_directory_refuses_what_others_can_write(installed, what, bit):
    (installed / what).chmod((installed / what).stat().st_mode | bit)
    result = keywall("check", installed)
    assert result.returncode == 1
    assert "chmod go-w" in result.stderr


def test_a_directory_refuses_what_is_no_file_and_does_not_wait_for_it(installed):
    os.mkfifo(installed / "fifo.yaml", 0o644)
    (installed / "dangling.yaml").symlink_to("none")
    (installed / "loop.yaml").symlink_to("loop.yaml")
    result = keywall("check", installed)
    assert result.returncode == 1
    for words in ("not a regular file", "can't find", "too many links"):
        assert words in result.stderr


@pytest.mark.parametrize("ending", ["yaml", "yml", "json"])
def test_a_profile_has_the_endings_of_a_policy_and_stands_once(installed, ending):
    def write(name, text):
        (installed / "profiles.d" / name).touch(0o644)
        (installed / "profiles.d" / name).write_bytes(text.encode("utf-16"))

    write(f"libsqlite3.so.0.{ending}", '{"version": 1,\r\n\t"entries": ["sqlite3_opn"]}')
    assert f".{ending}:2:14: " in keywall("check", installed).stderr
    write("libsqlite3.so.0." + ("json" if ending == "yml" else "yml"), "version: 1")
    assert "is for the same library" in keywall("check", installed).stderr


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
