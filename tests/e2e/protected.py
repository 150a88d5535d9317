# SPDX-License-Identifier: Apache-2.0
"""Running a command under a policy, and telling how it ended."""

import json
import re
import signal

from tests.support import TESTBIN, keywall, run

USER = TESTBIN / "subject-user"
SECRET = "5ec2e75ec2e7"
THREADS = {"unsafe": ["threads-share-view"]}


def under(directory, backend, domains, *command, policy=None, **options):
    """`keywall run` under a policy with these domains and, from `policy`, other top-level keys."""
    keys = {"version": 1, "backend": backend, "domains": domains, **(policy or {})}
    path = directory / "subject.yaml"
    path.write_text(json.dumps(keys))
    return keywall("run", "--policy", path, "--", *command, **options)


def threads_allowed(backend):
    return THREADS if backend == "mprotect" else None


def assert_stopped(result, access, domain="subject"):
    """The process died of a violation, which one line explains, and the secret didn't get out."""
    assert result.returncode == -signal.SIGSEGV, result
    place = rf'0x[0-9a-f]+ in domain "{domain}" \(\S+\)'
    line = rf"keywall: \S+\[\d+\] {access} {place} from \S+\+0x\w+\n"
    assert re.fullmatch(line, result.stderr), result.stderr
    assert SECRET not in result.stdout


def assert_unchanged(protected, *command, **options):
    control = run(*command, check=True)
    result = protected(*command, **options)
    assert control.stdout
    assert (result.returncode, result.stdout, result.stderr) == (0, control.stdout, "")


def assert_unchanged_until_the_secret(protected, *command, **options):
    before, found, _ = run(*command, check=True).stdout.partition(SECRET)
    result = protected(*command, **options)
    assert found
    assert result.stdout == before
    assert_stopped(result, "read")
