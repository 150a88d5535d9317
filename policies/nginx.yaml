# Debian's nginx, with its private keys where it can't read them. See docs/servers.md.
# A key that is not listed here is refused, or for a helper program left unprotected.
version: 1
match:
  units: [nginx.service]
jit: inspect
domains:
  tls:
    tls-keys:
      - /etc/nginx/ssl/*.key
      - /etc/ssl/private/nginx*
      - /etc/ssl/private/ssl-cert-snakeoil*
      - /etc/letsencrypt/live/*/privkey.pem
    # Also keeps session secrets and ticket keys there. Allows only ECDHE with AES-GCM or ChaCha20.
    session-keys: false
