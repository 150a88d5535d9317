# SPDX-License-Identifier: Apache-2.0
"""Lua and bzip2 from Debian's sources, built with keywall-gcc. Builds are kept in build/."""

from dataclasses import dataclass
from pathlib import Path

from tests import debian_sources
from tests.support import BUILD, KEYWALL, ROOT, TESTBIN, run
from tests.tools.paths import locked

FOLDER = BUILD / "shadowed"
PLUGIN = BUILD / "lib/keywall/keywall_shadow.so"
METER = TESTBIN / "libshadow-meter.a"
VARIANTS = {
    "plain": ["gcc"],
    **{
        scope: [str(BUILD / "bin/keywall-gcc"), f"--keywall-scope={scope}"]
        for scope in ("char", "strong", "all")
    },
    "strict": [str(BUILD / "bin/keywall-gcc"), "--keywall-scope=all", "--keywall-strict"],
}


@dataclass(frozen=True)
class Program:
    package: str
    sources: str
    left_out: tuple[str, ...]
    flags: tuple[str, ...]
    workload: tuple[str, ...]  # Its arguments, in the source tree.

    @property
    def tree(self) -> Path:
        return FOLDER / self.package

    def build(self, variant: str, *flags: str) -> Path:
        output = FOLDER / "".join((f"{self.package}-{variant}", *flags))
        with locked(FOLDER):
            if not self.tree.exists():
                debian_sources.unpack(self.package, self.tree)
                # Debian's rules write this header for Lua.
                (self.tree / "lua5.4-deb-multiarch.h").write_text('#define DEB_HOST_MULTIARCH ""\n')
            newest = max(path.stat().st_mtime for path in (PLUGIN, METER))
            if not output.exists() or output.stat().st_mtime < newest:
                found = sorted(self.tree.glob(self.sources))
                sources = [path for path in found if path.stem not in self.left_out]
                meter = ("-Wl,--whole-archive", METER, "-Wl,--no-whole-archive")
                command = [*VARIANTS[variant], "-O2", *flags, "-I", self.tree, *sources, *meter]
                run(*command, *self.flags, "-o", output, check=True)
        return output

    def command(self, variant: str, *arguments: str) -> list[str]:
        """Runs any build but the plain one with a shadow stack."""
        built = self.build(variant)
        policy = FOLDER / "shadow.yaml"
        with locked(FOLDER):
            if not policy.exists():
                policy.write_text("version: 1\nreturn-addresses: shadow\n")
        launcher = [] if variant == "plain" else [KEYWALL, "run", "--policy", policy, "--"]
        return [str(word) for word in (*launcher, built, *arguments)]


PROGRAMS = {
    "Lua": Program(
        "lua5.4",
        "src/*.c",
        ("luac",),
        # With a fixed seed, every run does the same work.
        ("-DLUA_USE_POSIX", "-Dluai_makeseed(L)=0", "-lm"),
        (str(ROOT / "tests/e2e/shadow/workload.lua"),),
    ),
    "bzip2": Program(
        "bzip2",
        "*.c",
        ("bzip2recover", "dlltest", "mk251", "spewG", "unzcrash"),
        ("-D_FILE_OFFSET_BITS=64",),
        ("--stdout", "sample1.ref", "sample2.ref", "sample3.ref"),
    ),
}
