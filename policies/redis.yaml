# Debian's redis, with its private keys where it can't read them. See docs/servers.md.
# A key that is not listed here is refused, or for a helper program left unprotected.
version: 1
match:
  units: [redis-server.service]
jit: inspect
domains:
  tls:
    tls-keys:
      - /etc/redis/*.key
      - /etc/redis/tls/*.key
