# Debian's nginx, with its private keys where nginx itself can't read them. See docs/tls.md.
# nginx is refused any key that is not listed here. Only root can open one that is.
version: 1
match:
  units: [nginx.service]
domains:
  tls:
    tls-keys:
      - /etc/nginx/ssl/*.key
      - /etc/ssl/private/nginx*
      - /etc/letsencrypt/live/*/privkey.pem
    # Also keeps session secrets and ticket keys there. Allows only ECDHE with AES-GCM or ChaCha20.
    session-keys: false
