# SPDX-License-Identifier: Apache-2.0
"""What `keywall check` says about a policy's kernel section. It needs no module."""

import pytest

from tests.support import ROOT, keywall

MANY_REGIONS = ", ".join(f"r{number}: {{module: m}}" for number in range(16))
MANY_MODULES = ", ".join(f"m{number}" for number in range(65))

GOOD = [
    "{reserved-pkeys: 3}",
    "{reserved-pkeys: [1-4, 9]}",
    "{execute-only: [vmlinux, dm-crypt]}",
    "{regions: {keys: {module: examplefs, max-size: 64KiB, pkey: 15}}}",
    '{regions: {keys: {symbols: ["examplefs:key"], module-data: [other]}}}',
]
BAD = {
    "{execute-only: []}": "2:1: kernel: it asks for nothing",
    "{reserved-pkeys: 0-7}": '2:26: reserved-pkeys: "0-7" is not a key from 1 to 15',
    "{reserved-pkeys: 7-1}": "is not a key",
    "{reserved-pkeys: 1-16}": "is not a key",
    "{reserved-pkeys: 1-}": "is not a key",
    "{reserved-pkeys: 1-2-3}": "is not a key",
    "{regions: {a: {outside: read-only}}}": "needs at least one of",
    "{regions: {a: {symbols: [modprobe_pth]}}}": 'did you mean "modprobe_path"?',
    "{regions: {a: {symbols: [core_pattern]}}}": 'add "outside: read-only"',
    '{regions: {a: {symbols: ["m:"]}}}': "is not a variable's name",
    "{regions: {a: {module-data: [m]}, b: {module-data: [m]}}}": "named twice",
    "{regions: {a: {module-data: [vmlinux]}}}": "vmlinux is not a module",
    "{regions: {a: {module-data: [m], max-size: 8KiB}}}": 'add "module"',
    "{regions: {a: {module: m, max-size: 1GiB}}}": "out of range",
    "{regions: {a: {module: m.ko}}}": "is not a module's name",
    "{regions: {execute-only: {module: m}}}": "call the region something else",
    "{regions: {a: {module: m, pkey: 2}, b: {module: m, pkey: 2}}}": "belongs to another region",
    "{reserved-pkeys: 1-7, regions: {a: {module: m, pkey: 8}}}": "not among reserved-pkeys",
    "{reserved-pkeys: 1, regions: {a: {module: m}, b: {module: m}}}": "b: no key is left",
    "{execute-only: m, regions: {a: {module: m, pkey: 15}}}": "that of execute-only text",
    "{execute-only: [keywall]}": "keywall handles the faults",
    f"{{regions: {{{MANY_REGIONS}}}}}": "limit of 15 regions",
    f"{{execute-only: [{MANY_MODULES}]}}": "limit of 64",
    "{reserved-pkeys: 1-7}\ndomains: {d: {protect: [libz.so.1], pkey: 7}}": "keeps key 7",
    "{reserved-pkeys: 1-13}\ndomains: {d: {protect: [libz.so.1]}}": "room for 0 domains",
}


def with_kernel(section):
    return f"version: 1\nkernel: {section}\n"


def test_good_sections_pass(write_policy):
    files = [write_policy(with_kernel(section), f"p{n}") for n, section in enumerate(GOOD)]
    keywall("check", ROOT / "policies/kernel.yaml", *files, check=True)


@pytest.mark.parametrize("section", BAD, ids=range(len(BAD)))
def test_a_bad_section_gets_one_error(write_policy, section):
    result = keywall("check", write_policy(with_kernel(section)))
    errors = [line for line in (result.stdout + result.stderr).splitlines() if ".yaml:" in line]
    assert (result.returncode, len(errors)) == (1, 1), errors
    assert BAD[section] in errors[0]


def test_only_one_policy_has_the_section(write_policy, tmp_path):
    for name in ("first", "second"):
        write_policy(with_kernel(GOOD[0]), name)
    result = keywall("check", tmp_path)
    assert "first.yaml:2 has this section too" in result.stdout + result.stderr


def test_run_refuses_the_section(write_policy):
    result = keywall("run", "--policy", write_policy(with_kernel(GOOD[0])), "--", "true")
    assert result.returncode == 125
    assert "only keywalld applies this section" in result.stderr
