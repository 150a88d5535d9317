# SPDX-License-Identifier: Apache-2.0
"""Kills keywalld at chosen system calls, with strace, while it replaces a set of policies."""

import re
import shutil
import signal
import subprocess
from collections import Counter

from tests.support import background

# Every call by which the daemon reads its input or changes anything.
CALLS = "openat,mkdir,write,fchmod,fsync,rename,renameat2,unlink,unlinkat,utimensat,bind,bpf"


class Generations:
    """Policies that all change together. Each names its domain after the generation."""

    def __init__(self, policies, program, count=3):
        self.policies = policies
        self.programs = [shutil.copy(program, policies.with_name(f"p{n}")) for n in range(count)]
        self.latest = 0

    def write_next(self):
        self.latest += 1
        for number, program in enumerate(self.programs):
            (self.policies / f"p{number}.yaml").write_text(
                f"version: 1\nmatch: {{programs: [{program}]}}\n"
                f"domains: {{generation{self.latest}: {{protect: [libz.so.1]}}}}\n"
            )


def generation_in(grant):
    """Of a grant's file, which must be whole."""
    data = grant.read_bytes()
    assert int.from_bytes(data[12:16], "little") == len(data)
    return int(re.search(rb"generation(\d+)", data)[1])


def choose(trace, random):
    """A call and its number, in the busiest thread. Rare calls, like rename, get an equal share."""
    text = trace.read_text()
    calls = re.findall(r"^(\d+) +(\w+)\(", text, re.M)
    ((thread, _),) = Counter(thread for thread, _ in calls).most_common(1)
    counts = Counter(name for other, name in calls if other == thread)
    name = random.choice(sorted(counts))
    # Not while ld.so loads the daemon's libraries.
    loading = text[: max(text.find('/lock"'), 0)].count(f" {name}(")
    return name, random.randint(min(loading + 1, counts[name]), counts[name])


def strace(trace, point):
    aim = ["-e", "inject={}:signal=KILL:when={}".format(*point)] if point else []
    return ["strace", "-f", "-o", trace, "-e", f"trace={CALLS}", *aim]


def reaches(log, text):
    return any(text in line for line in log)


def kill_start(command, trace, point=None):
    """Returns whether the daemon died before it was ready. If not, it is killed then."""
    # With -D the daemon is this process's child, and strace ends with it.
    with background(*strace(trace, point), "-D", *command, stderr=subprocess.PIPE) as daemon:
        was_ready = reaches(daemon.stderr, ": ready;")
        daemon.kill()
        rest = daemon.stderr.read()
        assert daemon.wait() == -signal.SIGKILL, rest
    return not was_ready


def kill_reload(daemon, trace, point=None):
    """The same for a reload of a running daemon, whose standard error is a pipe."""
    with background(*strace(trace, point), "-p", daemon.pid, stderr=subprocess.PIPE) as tracer:
        assert "attached" in tracer.stderr.readline()
        daemon.send_signal(signal.SIGHUP)
        was_done = reaches(daemon.stderr, ": reloaded;")
        daemon.kill()
        tracer.wait()
    assert daemon.wait() == -signal.SIGKILL
    return not was_done
