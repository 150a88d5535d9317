---
version: 1 # A comment.
match:
  units: [billing.service]
  programs:
    - "/usr/bin/python3"
backend: pku
jit: inspect
children: inherit
unsafe: [writable-code, 'threads-share-view']
domains:
  db: &base
    protect: [libsqlite3.so.0]
    outside: read-only
    max-size: 64MiB
  unpack:
    <<: *base
    protect: >-
      liblzma.so.5
    pkey: 7
...
