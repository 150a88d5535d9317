# Keeps stray kernel writes from the paths of the programs that the kernel runs as root.
# Needs keywall.ko and a CPU with PKS. Root can still change each value with sysctl.
version: 1
kernel:
  reserved-pkeys: 1-7 # processes get 8-15
  regions:
    helpers:
      symbols: [modprobe_path, core_pattern, poweroff_cmd]
      outside: read-only
  # To hide the kernel's code from stray reads as well, try this under "mode: audit" first:
  # execute-only: [vmlinux]
