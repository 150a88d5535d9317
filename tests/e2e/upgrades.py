# SPDX-License-Identifier: Apache-2.0
"""Moves symlinks as an upgrade does, and asks what the daemon has made of that."""

import json

from tests.e2e.daemon import ask
from tests.support import keywall, wait_for


def retarget(link, target):
    staged = link.with_name(f"{link.name}.new")
    staged.symlink_to(target)
    staged.rename(link)


def policies_in_force():
    return {policy["name"]: policy["programs"] for policy in ask("status")["policies"]}


def wait_for_programs(program, **options):
    """Until the one policy in force is for that program."""
    wait_for(lambda: list(policies_in_force().values()) == [[str(program)]], **options)


def doctor_on_policies():
    checks = json.loads(keywall("doctor", "--json").stdout)["checks"]
    (check,) = [check for check in checks if check["name"] == "policies"]
    return check
