# Debian's postfix, with its private keys where it can't read them. See docs/servers.md.
# A key that is not listed here is refused, or for a helper program left unprotected.
version: 1
match:
  units: [postfix.service, postfix@.service]
  programs: [/usr/lib/postfix/sbin/master, /usr/lib/postfix/sbin/smtpd]
jit: inspect
domains:
  tls:
    tls-keys:
      - /etc/postfix/*.key
      - /etc/postfix/ssl/*.key
      - /etc/ssl/private/postfix*
      - /etc/ssl/private/ssl-cert-snakeoil.key
      - /etc/letsencrypt/live/*/privkey.pem
