version: 1
kernel:
  reserved-pkeys: 1-3
  regions:
    helpers:
      symbols: [modprobe_path]
      outside: read-only
      pkey: 2
    disk-keys:
      module: examplefs
      max-size: 128KiB
    tables:
      module-data: [otherfs]
  execute-only: [examplefs]
