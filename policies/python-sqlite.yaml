# SPDX-License-Identifier: Apache-2.0
# Closes SQLite's page cache, schema and statements to the interpreter and its other extensions.
# Name your service's unit under "units": without that, this covers every Python program.
version: 1
match:
  programs: [/usr/bin/python3]
domains:
  db:
    protect: [libsqlite3.so.0]
