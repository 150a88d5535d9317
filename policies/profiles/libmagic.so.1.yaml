# SPDX-License-Identifier: Apache-2.0
version: 2
fits: [1.0]

entries: ["magic_*"]
# A null name means the standard input. It prints its lists and warnings itself.
lends: [stdin, stdout, stderr]
reads-files: [/etc/magic, /etc/magic.mgc, "/usr/share/misc/magic*", /usr/share/file/, /usr/lib/file/,
              "~/.magic*"]
path-suffixes: [.mgc]

functions:
  "magic_file, magic_load, magic_check, magic_list": {cookie: _, filename: path}
  magic_descriptor: {cookie: _, fd: descriptor}
  magic_getparam: {cookie: _, param: _, value: out u64}
