# Debian's haproxy, with its private keys where it can't read them. See docs/servers.md.
# A key that is not listed here is refused, or for a helper program left unprotected.
version: 1
match:
  units: [haproxy.service]
jit: inspect
domains:
  tls:
    tls-keys:
      - /etc/haproxy/*.pem
      - /etc/haproxy/certs/*.pem
      - /etc/haproxy/certs/*.key
      - /etc/ssl/private/haproxy*
