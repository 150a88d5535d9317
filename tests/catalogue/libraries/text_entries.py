# SPDX-License-Identifier: Apache-2.0
"""The libraries that read compressed data, archives, markup and databases."""

from tests.catalogue.libraries.entry import Entry, Sample

TEXT = Sample("text", "seq 30000 | sed 's/$/ walls/'")
XZ = Sample("text.xz", "xz -0 -T1 <text", (TEXT,))

ENTRIES = [
    Entry("liblzma.so.5", "xz -d", "xz -T1 -dc {files}", (XZ,)),
]
