# SPDX-License-Identifier: Apache-2.0
"""Policies that belong to another user are refused. Only root can set that up."""

import os

from tests.support import keywall

NOBODY = 65534


def test_nothing_on_the_way_to_a_policy_may_be_another_users(public_tmp):
    policies, profiles = public_tmp / "policies.d", public_tmp / "policies.d/profiles.d"
    file, link, profile = public_tmp / "a.yaml", policies / "a.yaml", profiles / "libz.so.1.yaml"
    for directory in (policies, profiles):
        directory.mkdir(0o755)
    for path, text in ((file, "domains: {z: {protect: libz.so.1}}"), (profile, "")):
        path.touch(0o644)
        path.write_text(f"version: 1\n{text}")
    link.symlink_to(file)

    for path in (public_tmp, policies, link, file, profiles, profile):
        os.lchown(path, NOBODY, -1)
        result = keywall("check", policies)
        assert (result.returncode, f"belongs to uid {NOBODY}" in result.stderr) == (1, True), path
        os.lchown(path, 0, -1)
    keywall("check", policies, check=True)
