# SPDX-License-Identifier: Apache-2.0
"""Policies that are right, and wrong in one way each. Together they use the whole language."""

import re
import textwrap
from pathlib import Path

from tests.catalogue.entries import SERVERS
from tests.support import ROOT

LIBZ = "/usr/lib/x86_64-linux-gnu/libz.so.1"


def top(lines):
    return f"version: 1\n{lines}\n"


def setting(line):
    return top(f"domains: {{a: {{protect: libz.so.1}}}}\n{line}")


def domain(keys):
    return top(f"domains:\n  a: {{{keys}}}")


def kernel(keys):
    return top(f"kernel: {{{keys}}}")


def region(keys):
    return kernel(f"regions: {{r: {{{keys}}}}}")


def several(pattern, count):
    return ", ".join(pattern.replace("#", str(number)) for number in range(count))


GOOD = [
    top("jit: deny"),
    setting("$schema: /usr/share/keywall/policy.schema.json"),
    setting("mode: audit\nbackend: mprotect\nunsafe: [writable-code, threads-share-view]"),
    setting("mode: enforce\nbackend: pku\nmin-level: full\njit: inspect\nchildren: inherit"),
    setting("backend: auto\nmin-level: basic\nchildren: release\nreturn-addresses: unchanged"),
    setting("unsafe: writable-code"),
    setting("match: {units: nginx.service}"),
    setting("match: {containers: false, units: nginx.service}"),
    top("match: {containers: true, programs: /in/image}\ndomains: {a: {confine: libinimage.so.1}}"),
    setting(r"match: {units: ['a\x2db@c:d.service', s.scope], programs: [/usr/bin/env]}"),
    domain(f"protect: [{LIBZ}, liblzma.so.5], outside: read-only, pkey: 15, max-size: 65536"),
    domain("protect: libz.so.1, outside: no-access, pkey: '1', max-size: 1 TiB"),
    domain("protect: libz.so.1, private-files: [], allow-syscalls: []"),
    domain("protect: libz.so.1, private-files: /var/a, allow-syscalls: files"),
    domain("confine: [libz.so.1], callable: False, allow-syscalls: [network, process]"),
    domain("confine: libz.so.1, reads: program, on-violation: kill"),
    domain("confine: libz.so.1, reads: lent, on-violation: fail"),
    domain("tls-keys: [/etc/*/a.key, /etc/..?], session-keys: true, outside: no-access"),
    domain("tls-keys: /a.key, passphrase-file: /a.txt"),
    domain("tls-keys: /a.key, passphrase-file: a-credential"),
    setting("children: helpers"),
    domain("tls-keys: /a.key, session-keys: 'false', private-files: [/a, /b]"),
    domain("sdk: program, max-processes: 100000"),
    domain(f"sdk: [{LIBZ}, liblzma.so.5], shared-file: /var/a, max-processes: 1"),
    top("domains:\n  a: &a {sdk: program, max-size: 1MiB}\n  b.c@d+e-f: {<<: *a, pkey: 3}"),
    top(f"domains: {{{several('d#: {sdk: [program]}', 13)}}}"),
    top(f"domains: {{{'n' * 63}: {{tls-keys: [{several('/k#', 256)}]}}}}"),
    kernel("reserved-pkeys: [1-3, 5, '7'], execute-only: []"),
    kernel("execute-only: [vmlinux, snd-hda]"),
    kernel("reserved-pkeys: 1-7, regions: {r: {module: ext4, max-size: 16MiB, pkey: 2}}"),
    region("symbols: [modprobe_path, core_pattern, poweroff_cmd], outside: read-only"),
    region("symbols: ['ext4:a.b'], module-data: [xfs], outside: no-access"),
    kernel(f"regions: {{{several('r#: {module-data: m#}', 15)}}}"),
]

BAD = [
    "",
    "[]",
    "jit: deny",
    "version: 2\njit: deny",
    "version: true\njit: deny",
    top("mode: audit"),
    top("domains: {}"),
    top("domains: [a]"),
    top("match: {containers: true, programs: /a}\ndomains: {a: {sdk: program}}"),
    top("match: {containers: true, programs: /a}\ndomains: {a: {protect: b, private-files: /c}}"),
    top("domains: {-a: {sdk: program}}"),
    top(f"domains: {{{'n' * 64}: {{sdk: program}}}}"),
    top(f"domains: {{{several('d#: {sdk: program}', 14)}}}"),
    top("backend: mprotect\ndomains: {a: {confine: libz.so.1}}"),
    top("backend: mprotect\ndomains: {a: {protect: libz.so.1, pkey: 3}}"),
    *map(
        setting,
        [
            "mod: audit",
            "mode:",
            "mode: Audit",
            "mode: [audit]",
            "return-addresses: signed",
            "unsafe: [all]",
            "match: {}",
            "match: {containers: true}",
            "match: {containers: yes, programs: /a}",
            "match: {containers: true, programs: /a, units: a.service}",
            "match: {containers: true, programs: /a}\nkernel: {reserved-pkeys: 1}",
            "match: {programs: []}",
            "match: {programs: env}",
            "match: {units: nginx, programs: /usr/bin/env}",
            "match: {units: a@.service}",
            "match: {units: a.socket, programs: /usr/bin/env}",
            f"match: {{units: [{several('u#.service', 257)}], programs: /usr/bin/env}}",
        ],
    ),
    *map(
        domain,
        [
            "",
            "outside: read-only",
            "protect: libz.so.1, sdk: program",
            "protect: lib/libz.so.1",
            "protect: [libz.so.1, libz.so.1]",
            "protect: [[libz.so.1]]",
            "protect: libz.so.1, callable: true",
            "protect: libz.so.1, session-keys: false",
            "protect: libz.so.1, passphrase-file: /a",
            "tls-keys: /a.key, passphrase-file: a/b",
            "tls-keys: /a.key, passphrase-file: /a/../b",
            "protect: libz.so.1, max-processes: 1",
            "confine: libz.so.1, outside: read-only",
            "confine: libz.so.1, callable: no",
            "confine: libz.so.1, reads: all",
            "confine: libz.so.1, on-violation: fail",
            "confine: libz.so.1, reads: lent, on-violation: restart",
            "confine: [libz.so.1, liblzma.so.5], reads: lent, on-violation: fail",
            "protect: libz.so.1, reads: lent",
            "protect: libz.so.1, on-violation: kill",
            "tls-keys: /a, outside: read-only",
            "tls-keys: /a/",
            "tls-keys: /a/../b",
            "tls-keys: /a/**",
            "tls-keys: '/[ab]'",
            f"tls-keys: [{several('/k#', 257)}]",
            "sdk: libz.so.1",
            f"sdk: [program, {LIBZ}]",
            f"sdk: [{LIBZ}, liblzma.so.5, libpng16.so.16, libsqlite3.so.0, libnettle.so.8]",
            "sdk: program, shared-file: /a",
            "sdk: program, pkey: 0",
            "sdk: program, pkey: 16",
            "sdk: program, max-size: 65535",
            "sdk: program, max-size: 64MB",
            "sdk: program, max-processes: 100001",
            "sdk: program, private-files: /.",
            'sdk: program, private-files: "/a\\u200b"',
            "sdk: program, private-files: /a, allow-syscalls: [network]",
            "sdk: program, private-files: [/a], allow-syscalls: network",
        ],
    ),
    *map(
        kernel,
        [
            "",
            "execute-only: []",
            "execute-only: keywall",
            "execute-only: [a, a]",
            f"execute-only: [{several('m#', 65)}]",
            "reserved-pkeys: 0-7",
            "reserved-pkeys: 1-010",
            "regions: {execute-only: {module: a}}",
            f"regions: {{{several('r#: {module: m#}', 16)}}}",
        ],
    ),
    *map(
        region,
        [
            "outside: read-only",
            "module: vmlinux",
            "module: a.ko",
            "module: a, max-size: 4095",
            "module-data: a, max-size: 64KiB",
            "symbols: init_task, outside: read-only",
            "symbols: 'keywall:a'",
            "symbols: modprobe_path",
            "symbols: ['a:b', core_pattern], outside: no-access",
        ],
    ),
]

# What only the parser can see: each message, with a policy that the schema lets pass.
PARSER_ONLY = {
    "sign needs arm64": setting("return-addresses: sign"),
    "shadow needs protection keys": setting("return-addresses: shadow\nbackend: mprotect"),
    "which is level basic": "version: 1\nreturn-addresses: shadow\nmin-level: full\n",
    # The host
    "can't find": domain("protect: libnone.so.1"),
    "no unit file": setting("match: {units: none.service}"),
    "can't be protected": domain("protect: libc.so.6"),
    "not a shared library": domain("protect: /usr/bin/env"),
    "not an ELF file": domain("sdk: /etc/passwd"),
    "can't load the monitor": setting(f"match: {{programs: {LIBZ}}}"),
    "not a regular file": setting("match: {programs: /etc}"),
    # One value against another
    "is in domain": top("domains: {a: {protect: libz.so.1}, b: {protect: libz.so.1}}"),
    "has tls-keys already": top("domains: {a: {tls-keys: /a}, b: {tls-keys: /b}}"),
    "choose another": top("domains: {a: {sdk: program, pkey: 3}, b: {sdk: program, pkey: 3}}"),
    "not among reserved-pkeys": kernel("reserved-pkeys: 1, regions: {a: {module: a, pkey: 2}}"),
    "no key is left": kernel("reserved-pkeys: 1, regions: {a: {module: a}, b: {module: b}}"),
    "named twice": kernel("execute-only: [a-b, a_b]"),
    "limit of 64 symbols": region(f"module-data: [{several('m#', 64)}], symbols: 'a:b'"),
    # Arithmetic, and how a number is spelt
    "is out of range": domain("sdk: program, max-size: 2TiB"),
    '"7-1" is not a key': kernel("reserved-pkeys: 7-1"),
    '"010" is not a plain decimal': domain("sdk: program, pkey: 010"),
}


CATALOGUE = [entry.name for entry in SERVERS]


def shipped():
    """But for one whose programs this Debian lacks, and those of the catalogue's servers."""
    lacking = "" if Path("/usr/lib/openssh/sshd-auth").exists() else "sshd-session"
    paths = sorted(ROOT.glob("policies/*.yaml"))
    return [path.read_text() for path in paths if path.stem not in (lacking, *CATALOGUE)]


def documented():
    """The policies in the manual and the examples. A part of one gets the line that it lacks."""
    texts = [path.read_text() for path in ROOT.glob("examples/*/*.yaml")]
    texts += [(ROOT / f"policies/{name}.yaml").read_text() for name in CATALOGUE]
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        texts += re.findall(r"^ *```yaml\n(.*?)^ *```", page.read_text(), re.M | re.S)
    for page in ROOT.glob("packaging/man/*.scd"):
        texts += re.findall(r"^```\n(version: 1\n.*?)^```", page.read_text(), re.M | re.S)
    policies = [textwrap.dedent(text) for text in texts if not re.search(r"\n *functions:", text)]
    return [text if "version:" in text else top(text) for text in policies]
