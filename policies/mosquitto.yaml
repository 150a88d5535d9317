# Debian's mosquitto, with its private keys where it can't read them. See docs/servers.md.
# A key that is not listed here is refused, or for a helper program left unprotected.
version: 1
match:
  units: [mosquitto.service]
jit: inspect
domains:
  tls:
    tls-keys:
      - /etc/mosquitto/certs/*.key
      - /etc/mosquitto/certs/*key.pem
