# Debian's PostgreSQL, with its private keys where it can't read them. See docs/servers.md.
# A key that is not listed here is refused, or for a helper program left unprotected.
version: 1
match:
  units: [postgresql@.service]
  programs: [/usr/lib/postgresql/*/bin/postgres]
jit: inspect
domains:
  tls:
    tls-keys:
      - /etc/postgresql/*/*/*.key
      - /etc/ssl/private/postgres*
      - /etc/ssl/private/ssl-cert-snakeoil.key
