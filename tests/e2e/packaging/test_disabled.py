# SPDX-License-Identifier: Apache-2.0
"""The marker that "keywall disable" leaves."""

import json

from tests.support import keywall

POLICY = """
    version: 1
    match:
      programs: [/usr/bin/xz]
    domains:
      unpack:
        protect: [liblzma.so.5]
    """


def test_a_marked_policy_is_left_out_unless_others_could_have_marked_it(tmp_path, write_policy):
    policies, markers = tmp_path / "policies.d", tmp_path / "disabled.d"
    write_policy(POLICY, "old", policies)
    write_policy(POLICY, "new", policies)
    assert "overlaps" in keywall("check", policies).stderr

    markers.mkdir(mode=0o755)
    (markers / "old").touch()
    assert json.loads(keywall("check", "--json", policies, check=True).stdout)["policies"] == 1

    markers.chmod(0o777)
    refused = keywall("check", policies)
    assert refused.returncode == 1 and "disabled.d" in refused.stderr


def test_disable_takes_one_name_or_all():
    for arguments in ((), ("--all", "nginx")):
        assert keywall("disable", *arguments).returncode == 2
