version: 1
match:
  programs: [/usr/bin/python3]
domains:
  db:
    protect: [libsqlite3.so.0]
    outside: read-only
