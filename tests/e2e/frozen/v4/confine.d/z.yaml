version: 1
match:
  programs: [/usr/bin/env]
domains:
  z:
    confine: [libz.so.1]
    reads: lent
    on-violation: fail
