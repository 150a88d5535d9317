# SPDX-License-Identifier: Apache-2.0
"""The SDK's test programs, in sdk/, and the domains that they run with."""

from tests.support import TESTBIN

PROGRAMS = {"library": TESTBIN / "keep-library", "program": TESTBIN / "keep-program"}


def library(name):
    return str(TESTBIN / f"libkeep-{name}.so")


def domains(form="library", others="b", **rule):
    """Domain "a" in the given form and with the given keys, and the others as libraries."""
    keys = {key.replace("_", "-"): value for key, value in rule.items()}
    first = {"sdk": "program" if form == "program" else library("a"), **keys}
    return {"a": first, **{name: {"sdk": library(name)} for name in others}}
