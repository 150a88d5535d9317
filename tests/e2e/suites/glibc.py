# SPDX-License-Identifier: Apache-2.0
"""glibc's own tests, compiled from Debian's source against the installed libc, and cached."""

import hashlib
import os
import shlex
import tempfile
from pathlib import Path

from tests import debian_sources
from tests.support import run
from tests.tools.paths import CACHE, CORES, locked

FOLDERS = ("dlfcn", "signal", "nptl")
RULES = Path(__file__).with_name("glibc.mk")
ARCHIVES = CACHE / "glibc-tests"

LEFT_OUT = (
    # They exhaust a limit, or keep every CPU busy for many seconds.
    *("tst-basic7", "tst-create-detached", "tst-eintr2", "tst-mutex10"),
    *("tst-cond16", "tst-cond17", "tst-cond18", "tst-robust-fork", "tst-stack4"),
    *("tst-rwlock-pwn", "tst-rwlock-tryrdlock-stall", "tst-rwlock-trywrlock-stall"),
    *("tst-pthread-setuid-loop", "tst-pthread-timedlock-lockloop"),
    "tst-pthread-gdb-attach",  # It needs glibc's build tree.
)
# Private headers that the tests use, and that need nothing else of glibc's build.
HEADERS = (
    *("include/array_length.h", "include/intprops.h", "include/libc-diag.h"),
    *("include/libc-pointer-arith.h", "include/dso_handle.h", "sysdeps/generic/tst-stack-align.h"),
    *("include/scratch_buffer.h", "sysdeps/x86/nptl/pthreaddef.h"),
)
# What the build would have generated, as far as the tests look at it.
GENERATED = {
    "config.h": "#define attribute_hidden\n#define libc_hidden_proto(name)\n"
    "#define TIMEOUTFACTOR 3\n#include <linux/limits.h>\n",
    "stackinfo.h": "#include <elf.h>\n#define _STACK_GROWS_DOWN 1\n"
    "#define DEFAULT_STACK_PERMS (PF_R | PF_W)\n",
    "pthreadP.h": "#include <pthread.h>\n#include <pthreaddef.h>\n",
    "sysdep.h": "#include <sys/syscall.h>\n",
}


def _archive() -> Path:
    recipe = (RULES.read_text(), LEFT_OUT, HEADERS, GENERATED, os.confstr("CS_GNU_LIBC_VERSION"))
    return ARCHIVES / f"{hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]}.tar"


def _make(folder: Path) -> None:
    """Goes on past errors: what needs glibc's internals doesn't build, and is left out."""
    (folder / "out").mkdir(exist_ok=True)
    run("make", "-rk", f"-j{CORES}", "-f", RULES, f"left-out={' '.join(LEFT_OUT)}", cwd=folder)


def _compile(tree: Path) -> None:
    (tree / "headers").mkdir(exist_ok=True)
    for header in HEADERS:
        (tree / "headers" / Path(header).name).write_bytes((tree / header).read_bytes())
    for name, text in GENERATED.items():
        (tree / "headers" / name).write_text(text)
    for name in ("Makeconfig", "Rules"):
        (tree / name).write_text("")
    _make(tree / "support")
    objects = sorted(tree.glob("support/out/*.o"))
    run("ar", "rcs", tree / "support/out/libsupport.a", *objects, check=True)
    for folder in FOLDERS:
        _make(tree / folder)


def build() -> None:
    """Needs the network the first time, so only the host can do it."""
    with locked(ARCHIVES):
        if _archive().exists():
            return
        (source,) = debian_sources.fetch("glibc", tar_only=True).glob("*.orig.tar.*z")
        with tempfile.TemporaryDirectory(dir=ARCHIVES) as name:
            run("tar", "xf", source, "--strip-components=1", cwd=name, check=True)
            _compile(Path(name))
            built = [f"{folder}/out" for folder in FOLDERS]
            run("tar", "cf", "new", "--exclude=*.o", "--exclude=*.os", *built, cwd=name, check=True)
            Path(name, "new").rename(_archive())


def unpack(folder: str, target: Path) -> dict[str, list[str]]:
    """Each test's variables and command, for `env` to run in `target`."""
    run("tar", "xf", _archive(), "--strip-components=1", folder, cwd=target, check=True)
    (target / "out").chmod(0o1777)
    (target / "Makefile").touch()  # Some tests want a file to open, and count on this one.
    common = ["LD_LIBRARY_PATH=out", "LD_PRELOAD=libz.so.1"]
    commands = sorted(target.glob("out/*.out"))
    return {path.stem: [*common, *shlex.split(path.read_text())] for path in commands}
