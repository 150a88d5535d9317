# SPDX-License-Identifier: Apache-2.0
"""`./dev demo`. With --system it loads BPF programs: `./dev demo --guest` runs that in a guest."""

import sys

import database
import tls_keys
import uploads
from stage import ROOT

sys.path.append(str(ROOT))

if sys.argv[1:] == ["--system"]:
    from tests.guest.harness.machine import inside_guest

    if not inside_guest():
        sys.exit("demo: --system loads hooks into the kernel; use ./dev demo --guest")
    acts = [uploads.hijacked_parser, database.whole_stack]
else:
    acts = [tls_keys.over_read, database.unprivileged, uploads.hijacked_parser]

for act in acts:
    act()
print("\nEvery step did what it should.")
