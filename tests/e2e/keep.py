# SPDX-License-Identifier: Apache-2.0
"""The SDK's test programs, in sdk/, and the domains that they run with."""

import json
import subprocess

from tests.support import KEYWALL, TESTBIN, keywall

PROGRAMS = {"library": TESTBIN / "keep-library", "program": TESTBIN / "keep-program"}


def library(name):
    return str(TESTBIN / f"libkeep-{name}.so")


def domains(form="library", others="b", **rule):
    """Domain "a" in the given form and with the given keys, and the others as libraries."""
    keys = {key.replace("_", "-"): value for key, value in rule.items()}
    first = {"sdk": "program" if form == "program" else library("a"), **keys}
    return {"a": first, **{name: {"sdk": library(name)} for name in others}}


def install(daemon, **rule):
    """Puts a policy for keep-library in force, in a daemon from tests.e2e.daemon."""
    match = {"programs": [str(PROGRAMS["library"])]}
    daemon.policy.write_text(json.dumps({"version": 1, "match": match, "domains": domains(**rule)}))
    keywall("reload", check=True)


class Requester(subprocess.Popen):
    """keep-library, making the requests that it is told to. "-a" releases domain "a"."""

    def __init__(self, *launcher, timeout_ms="", **options):
        command = [*(launcher or (KEYWALL, "run", "--")), PROGRAMS["library"], "requests"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        super().__init__([*command, str(timeout_ms)], **pipes, **options)
        assert self.stdout.readline() == "ready\n"

    def ask(self, name):
        """The error's text."""
        print(name, file=self.stdin, flush=True)
        return self.stdout.readline().strip().partition(" ")[2]
