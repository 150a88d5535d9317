version: 1
match:
  programs: [/usr/bin/env]
children: inherit
jit: inspect
domains:
  db:
    protect: [libsqlite3.so.0]
    outside: no-access
    pkey: 12
    max-size: 64MiB
