# SPDX-License-Identifier: Apache-2.0
# sshd.yaml for OpenSSH 10, as on Debian 13. There sshd only listens, and hands each connection to
# the other two programs.
version: 1
match:
  programs: [/usr/sbin/sshd, /usr/lib/openssh/sshd-session, /usr/lib/openssh/sshd-auth]
domains:
  unused:
    confine: [liblzma.so.5]
    callable: false
