version: 1
match:
  containers: true
  programs: [/usr/sbin/nginx]
domains:
  tls:
    tls-keys: [/etc/tls/*.key]
