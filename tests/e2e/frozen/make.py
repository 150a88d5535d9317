# SPDX-License-Identifier: Apache-2.0
"""Makes the samples of a release from the policies.d and the replies in its folder, such as v6.

    ./dev guest python3 -m tests.e2e.frozen.make v6 | base64 -d | tar xz -C tests/e2e/frozen/v6

In the guest, Keywall can lie under /usr and use /run/keywall, so the samples are what an installed
release writes. They name /nonexistent wherever a test could otherwise reach a real file.

Write policies.d, confine.d or containers.d, and replies/*.txtpb, first. keywalld makes last-good,
the grants and the record from those folders; each reply's .json is what "keywall VERB --json"
printed for it; the .s files come from gcc -S and keywall-gcc -S; shared-file.gz is from a program
that was killed in its sixth transaction; and interfaces.py makes the .txt files. A folder with no
such sources gets only the replies and the .txt files.
"""

import base64
import gzip
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.e2e.frozen.interfaces import LISTS
from tests.e2e.frozen.replies import printed_json
from tests.e2e.keep import PROGRAMS, domains
from tests.e2e.protected import under
from tests.guest.containers.bundle import Bundle
from tests.support import BUILD, KEYWALLD, PYTHON, ROOT, background, inside_guest, run

HOME = Path("/nonexistent")
OUTPUT = HOME / "output"

PROGRAM = r"""
#include <keywall.h>
#include <stdio.h>

KW_ENTRY("sample", long *, sample_store, long value)
{
    long *state = kw_state(sizeof(*state));
    *state = value;
    return state;
}

KW_ENTRY("sample", int, sample_load, void) { return *(long *)kw_state(sizeof(long)); }

int main(void)
{
    if (kw_domain_request("sample", 120000) != KW_OK)
        return 1;
    long *state = KW_GATE("sample", sample_store)(42);
    printf("%d\n", KW_GATE("sample", sample_load)());
    fflush(stdout);
    return *state;
}
"""

# Each keeps its copy in another way. The count of arguments chooses which one changes its own.
SHADOWED = r"""
#include <unistd.h>
#define APART __attribute__((noipa)) static int
#define CHANGE if (change) ((void *volatile *)__builtin_dwarf_cfa())[-1] = landing

static void landing(void) { _exit(42); }
APART in_register(int change) { CHANGE; return 0; }
APART set_aside(int change) { CHANGE; return in_register(0) + 1; }
APART in_shadow(int change) { CHANGE; return in_register(0) + in_register(0); }
APART with_rbp(int change) { CHANGE; return !__builtin_frame_address(0); }

int main(int count)
{
    in_register(count == 2), set_aside(count == 3), in_shadow(count == 4), with_rbp(count == 5);
}
"""

# Given a pointer, keep_transfer sets it half way through its transaction, and stays there.
DIE_IN_TRANSACTION = """
import ctypes, mmap, os, signal, sys
sdk = ctypes.CDLL(sys.argv[1])
sdk.kw_domain_entry.restype = ctypes.CFUNCTYPE(ctypes.c_long, ctypes.c_void_p)
assert sdk.kw_domain_request(b"a", 120000) == 0
stuck = ctypes.c_int.from_buffer(mmap.mmap(-1, 4096))
if os.fork() == 0:
    while not stuck.value:
        pass
    os._exit(os.kill(os.getppid(), signal.SIGKILL) or 0)
sdk.kw_domain_entry(b"a", b"keep_transfer")(ctypes.byref(stuck))
"""


@contextmanager
def daemon(*options, hooks=False):
    command = ("/usr/bin/keywalld", "--policies", HOME / "policies.d", *options)
    command += () if hooks else ("--no-hooks",)
    with background(*command, stderr=subprocess.PIPE) as process:
        assert any(": ready;" in line for line in process.stderr)
        yield


def install(policies):
    shutil.copy(KEYWALLD, "/usr/bin")
    shutil.copytree(BUILD / "lib/keywall", "/usr/lib/keywall", dirs_exist_ok=True)
    shutil.rmtree(HOME / "policies.d", ignore_errors=True)
    shutil.copytree(policies, HOME / "policies.d")
    run("chmod", "-R", "go-w", HOME, check=True)


def save_grant(name):
    with daemon("--runtime-dir", HOME / "run"):
        (grant,) = (HOME / "run/grants").iterdir()
        shutil.copy(grant, OUTPUT / name)
    shutil.rmtree(HOME / "run")


def save_state(sources):
    install(sources / "policies.d")
    (HOME / "audit.d").mkdir()
    (HOME / "audit.d/service").touch()
    run("chmod", "-R", "go-w", HOME, check=True)
    # Without keywall.ko, the daemon complains of the kernel section, but saves it.
    with daemon("--state-dir", OUTPUT):
        pass

    for name in ("kernel", "service"):
        (HOME / f"policies.d/{name}.yaml").unlink()
    save_grant("db.grant")


def save_container(sources):
    install(sources / "containers.d")
    bundle = Bundle(HOME / "sample")
    (HOME / "image").symlink_to(bundle.image)
    bundle.image = HOME / "image"
    with daemon("--state-dir", OUTPUT, hooks=True), bundle.mounted():
        bundle.runtime = [shutil.copy(bundle.runtime[0], "/usr/bin")]
        bundle.start("web", "/bin/busybox", "sleep", "1000")
        (record,) = Path("/run/keywall/containers").glob("*.record")
        shutil.copy(record, OUTPUT / "container.record")


def save_shared_file():
    """Five transfers, and half of a sixth."""
    path = HOME / "shared"
    path.write_bytes(bytes(128 << 10))
    rules = domains(shared_file=str(path))
    under(HOME, "auto", rules, PROGRAMS["library"], "transfer", 5, check=True)
    ending = under(
        HOME, "auto", rules, PYTHON, "-c", DIE_IN_TRANSACTION, BUILD / "lib/libkeywall.so"
    )
    assert ending.returncode == -signal.SIGKILL, ending
    (OUTPUT / "shared-file.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))


def save_programs():
    flags = ("-S", "-O2", "-fno-asynchronous-unwind-tables", f"-I{ROOT}/sdk/include")
    run("gcc", *flags, "-xc", "-", "-o", OUTPUT / "program.s", input=PROGRAM, check=True)
    covering = (BUILD / "bin/keywall-gcc", "--keywall-scope=all", *flags)
    run(*covering, "-xc", "-", "-o", OUTPUT / "shadowed.s", input=SHADOWED, check=True)


def save_interfaces(sources):
    for name, lines in LISTS.items():
        (OUTPUT / name).write_text("".join(f"{line}\n" for line in lines()))
    (OUTPUT / "replies").mkdir()
    for sample in sources.glob("replies/*.txtpb"):
        (OUTPUT / f"replies/{sample.stem}.json").write_text(printed_json(sample))


def main():
    assert inside_guest(), "this changes /usr; run it with ./dev guest"
    sources = Path(__file__).parent / sys.argv[1]
    if (sources / "policies.d").exists():
        save_state(sources)
        save_shared_file()
        save_programs()
    OUTPUT.mkdir(parents=True, exist_ok=True)
    if (sources / "confine.d").exists():
        install(sources / "confine.d")
        save_grant("z.grant")
    if (sources / "containers.d").exists():
        save_container(sources)
    save_interfaces(sources)
    names = [path.relative_to(OUTPUT) for path in OUTPUT.rglob("*") if path.is_file()]
    archive = run("tar", "cz", "--mode=644", *names, cwd=OUTPUT, text=False, check=True).stdout
    print(base64.encodebytes(archive).decode(), end="")


if __name__ == "__main__":
    main()
