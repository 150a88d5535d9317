# Debian's MariaDB, with its private keys where it can't read them. See docs/servers.md.
# A key that is not listed here is refused, or for a helper program left unprotected.
version: 1
match:
  units: [mariadb.service]
  programs: [/usr/sbin/mariadbd]
jit: inspect
domains:
  tls:
    tls-keys:
      - /etc/mysql/*key.pem
      - /etc/mysql/*.key
      - /etc/mysql/ssl/*key.pem
      - /etc/mysql/ssl/*.key
