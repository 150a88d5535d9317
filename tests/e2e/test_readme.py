# SPDX-License-Identifier: Apache-2.0
"""The README's commands work as they are written."""

import lzma
import re

from tests.e2e.libraries import compressible
from tests.support import BUILD, ROOT, run


def test_the_learn_example_drafts_a_policy_and_runs_xz_under_it(tmp_path):
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / "README.md").read_text(), re.M | re.S)
    (script,) = (block for block in blocks if "keywall learn" in block)
    (tmp_path / "build").symlink_to(BUILD)
    (tmp_path / "FILE").write_bytes(content := compressible(20_000))
    result = run("sh", "-ec", script, cwd=tmp_path, check=True)
    # "keywall run" would warn if the monitor had not enrolled, or the library had not loaded.
    assert result.stderr == ""
    assert "protect: [liblzma.so.5]" in (tmp_path / "xz.yaml").read_text()
    assert lzma.decompress((tmp_path / "FILE.xz").read_bytes()) == content
