# SPDX-License-Identifier: Apache-2.0
"""Input past each of the loader's limits, in the shapes that cost it most."""

from tests.e2e.policy.corpus import domain, kernel, several, top

MIB = 2**20


def policy(make):
    def write(directory):
        (directory / "p.yaml").write_text(make())
        return directory / "p.yaml"

    return write


def profile(make, kind="protect"):
    def write(directory):
        (directory / "profiles.d").mkdir(0o755)
        (directory / "profiles.d/libz.so.1.yaml").touch(0o644)
        (directory / "profiles.d/libz.so.1.yaml").write_text(make())
        return policy(lambda: domain(f"{kind}: libz.so.1"))(directory)

    return write


def sparse_file(directory):
    with open(directory / "p.yaml", "wb") as file:
        file.truncate(2**36)
    return directory / "p.yaml"


def too_many_policies(directory):
    first = policy(lambda: top("jit: deny"))(directory)
    for number in range(10_000):
        (directory / f"{number}.yaml").hardlink_to(first)
    return directory


def nested_aliases():
    levels = [f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]" for i in range(12)]
    return "\n".join(["a0: &a0 x", *levels])


def deep_aliases():
    return "\n".join(["a0: &a0 x", *(f"a{i + 1}: &a{i + 1} [*a{i}]" for i in range(40))])


def nested_merges():
    return "{<<: " * 30 + f"{{{several('k#: 1', 49_000)}}}" + "}" * 30


def missing_libraries():
    def names(number):
        return several(f"libgrpc_{number}_#.so.29", 256)

    return top("domains:\n" + "".join(f"  d{i}: {{protect: [{names(i)}]}}\n" for i in range(13)))


def unknown_callbacks():
    name = "c" * 90
    known = several(name + "a#: {1: string}", 7000)
    users = several(f"f#: {{1: callback {name}bbbb#}}", 1100)
    return top(f"callbacks: {{{known}}}\nfunctions: {{{users}}}")


def version_2(make):
    return profile(lambda: f"version: 2\n{make()}", "confine")


def tangled_structs():
    fields = ", ".join(f"f{i}: {8 * i} callback c{i}" for i in range(24))
    structs = several(f"s#: {{size: 512, fields: {{{fields}}}}}", 24)
    return f"structs: {{{structs}}}\ncallbacks: {{{several('c#: {s: out s#}', 24)}}}"


def doubling_sizes():
    size = "u64(" * 6 + "# + 1" + ")" * 6
    return f"functions: {{{several(f'f#: {{a: out {size}}}', 14_000)}}}"


# For each: the words of the refusal, and what makes the input in a directory and returns its path.
PAST_A_LIMIT = {
    "a byte too many": ("1 MiB", policy(lambda: "#" * (MIB + 1))),
    "a file of 64 GiB": ("1 MiB", sparse_file),
    "a file with no end": ("1 MiB", lambda _: "/dev/zero"),
    "a profile too large": ("1 MiB", profile(lambda: "#" * (MIB + 1))),
    "open brackets": ("32 levels", policy(lambda: "[" * MIB)),
    "nested block lists": ("32 levels", policy(lambda: "- " * (MIB // 2))),
    "deep aliases": ("32 levels", policy(deep_aliases)),
    "a long list": ("100000 nodes", policy(lambda: "[" + "a," * 500_000 + "]")),
    "anchors": ("100000 nodes", policy(lambda: f"[{several('&# a', 100_000)}]".replace(", ", ","))),
    "aliases of aliases": ("what aliases stand for", policy(nested_aliases)),
    "aliases of text": ("4 MiB", policy(lambda: f"- &a {'x' * 500_000}\n" + "- *a\n" * 50_000)),
    "directives": (
        "directives",
        policy(lambda: several("%TAG !a#! b\n", 50_000).replace(", ", "")),
    ),
    "unknown keys": ("1000 errors", policy(lambda: f"{{{several('k#: 1', 49_000)}}}")),
    "merges of merges": ("what merge keys copy", policy(nested_merges)),
    "lines with tabs": ("1000 errors", policy(lambda: "\ta\n" * (MIB // 3))),
    "missing libraries": ("1000 errors", policy(missing_libraries)),
    "unknown callbacks": ("1000 errors", profile(unknown_callbacks)),
    "unknown functions": (
        "1000 errors",
        profile(lambda: top(f"entries: [{several('f#', 99_000)}]")),
    ),
    "tangled structs": ("too many ways", version_2(tangled_structs)),
    "doubling sizes": ("262144 steps", version_2(doubling_sizes)),
    "patterns": ("1000 names", version_2(lambda: f"entries: [{several('f*#', 99_000)}]")),
    "domains": (
        "13 domains",
        policy(lambda: top(f"domains: {{{several('d#: {sdk: program}', 24_000)}}}")),
    ),
    "entries": ("256 entries", policy(lambda: domain(f"protect: [{several('l#', 99_000)}]"))),
    "kernel rules": (
        "64 symbols",
        policy(lambda: kernel(f"execute-only: [{several('m#', 99_000)}]")),
    ),
    "policies": ("10000 policies", too_many_policies),
}
