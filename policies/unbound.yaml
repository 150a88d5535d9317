# Debian's unbound, with its private keys where it can't read them. See docs/servers.md.
# A key that is not listed here is refused, or for a helper program left unprotected.
version: 1
match:
  units: [unbound.service]
jit: inspect
domains:
  tls:
    tls-keys:
      - /etc/unbound/*_control.key
      - /etc/unbound/*server.key
      - /etc/unbound/tls/*.key
      - /etc/ssl/private/unbound*
