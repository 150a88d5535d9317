version: 1
match:
  programs: [/usr/bin/sleep]
  units: [sample.service]
mode: enforce
backend: auto
min-level: full
return-addresses: unchanged
domains:
  tls:
    tls-keys: [/nonexistent/*.key]
    session-keys: true
  store:
    sdk: /usr/lib/x86_64-linux-gnu/libz.so.1
    outside: read-only
    shared-file: /nonexistent/shared
    private-files: [/nonexistent/private]
    allow-syscalls: [files]
    max-processes: 3
