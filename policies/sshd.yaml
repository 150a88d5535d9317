# SPDX-License-Identifier: Apache-2.0
# sshd loads liblzma only because libsystemd links it. Here the library can write nothing of
# sshd's and make no system call, from its constructors on, and none of its functions can be called.
# For OpenSSH 10, as on Debian 13, use sshd-session.yaml instead.
version: 1
match:
  programs: [/usr/sbin/sshd]
domains:
  unused:
    confine: [liblzma.so.5]
    callable: false
