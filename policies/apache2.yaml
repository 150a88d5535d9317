# Debian's apache2, with its private keys where it can't read them. See docs/servers.md.
# A key that is not listed here is refused, or for a helper program left unprotected.
version: 1
match:
  units: [apache2.service]
  programs: [/usr/sbin/apache2]
jit: inspect
domains:
  tls:
    tls-keys:
      - /etc/apache2/ssl/*.key
      - /etc/ssl/private/apache*
      - /etc/ssl/private/ssl-cert-snakeoil.key
      - /etc/letsencrypt/live/*/privkey.pem
