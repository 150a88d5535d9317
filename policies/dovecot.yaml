# Debian's dovecot, with its private keys where it can't read them. See docs/servers.md.
# A key that is not listed here is refused, or for a helper program left unprotected.
version: 1
match:
  units: [dovecot.service]
  programs: [/usr/sbin/dovecot, /usr/lib/dovecot/*-login]
jit: inspect
domains:
  tls:
    tls-keys:
      - /etc/dovecot/private/*.key
      - /etc/ssl/private/dovecot*
      - /etc/letsencrypt/live/*/privkey.pem
