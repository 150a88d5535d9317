# Debian's radicale, a server in Python, with its private keys where it can't read them. See docs/servers.md.
# A key that is not listed here is refused, or for a helper program left unprotected.
version: 1
match:
  units: [radicale.service]
  programs: [/usr/bin/python3]
jit: inspect
domains:
  tls:
    tls-keys:
      - /etc/radicale/*.key
      - /etc/ssl/private/radicale*
      - /etc/ssl/private/ssl-cert-snakeoil.key
