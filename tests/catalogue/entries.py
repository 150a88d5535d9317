# SPDX-License-Identifier: Apache-2.0
"""Debian's servers, as data for test_servers.py and for the table in docs/servers.md."""

from dataclasses import dataclass

from tests.tools.paths import DEBIAN

SNAKEOIL_KEY = "/etc/ssl/private/ssl-cert-snakeoil.key"
SNAKEOIL = "/etc/ssl/certs/ssl-cert-snakeoil.pem"
CLUSTER = {"bookworm": "15", "trixie": "17"}.get(DEBIAN)
CURL = "curl -sSk --max-time 300"


@dataclass(frozen=True)
class Entry:
    name: str  # Of its ready policy, if it has one.
    unit: str
    port: int
    set_up: str  # Switches TLS on. $KEY and $CERT exist by then.
    client: str  # Succeeds only if a real client is served.
    faces: str  # The name of the processes that take connections.
    key: str = SNAKEOIL_KEY
    certificate: str = SNAKEOIL  # If it is the key's own file, that holds both.
    owner: str = "root"  # Of a key other than Debian's shared one.
    starttls: str = ""
    reload: str = ""  # Unless "systemctl reload" does it.
    renew: str = ""  # Unless a reload takes up a new key.
    causes: tuple[str, ...] = ()  # Why those processes are not at full.
    denied: tuple[str, ...] = ()  # The routes that it tries, and does without.
    remark: str = ""


SERVERS = [
    Entry(
        "nginx",
        "nginx.service",
        443,
        "sed -i 's/# listen 443/listen 443/; s/# include snip/include snip/' "
        "/etc/nginx/sites-available/default",
        f"{CURL} https://localhost/ | grep -qi '<html'",
        faces="nginx",
    ),
    Entry(
        "apache2",
        "apache2.service",
        443,
        "a2enmod ssl; a2ensite default-ssl",
        f"{CURL} https://localhost/ | grep -q Apache2",
        faces="apache2",
    ),
    Entry(
        "haproxy",
        "haproxy.service",
        8443,
        """cat >>/etc/haproxy/haproxy.cfg <<END
frontend site
  bind 127.0.0.1:8443 ssl crt /etc/haproxy/certs/
  http-request return status 200 content-type text/plain string hello if { path_reg ^/(a|b)+$ }
END""",
        f"{CURL} https://localhost:8443/abba | grep -qx hello",
        faces="haproxy",
        key="/etc/haproxy/certs/site.pem",
        certificate="/etc/haproxy/certs/site.pem",
        remark="With a regex ACL, so PCRE2's JIT runs",
    ),
    Entry(
        "postgresql",
        f"postgresql@{CLUSTER}-main.service",
        5432,
        """systemctl start $UNIT
        su postgres -c "psql -c \\"create role web login password 'word'\\"" """,
        """PGPASSWORD=word psql -qAt 'host=localhost user=web dbname=postgres sslmode=require' \\
            -c 'set jit_above_cost=0' \\
            -c 'explain analyze select sum(x) from generate_series(1, 9) x' | grep -q '^JIT:'""",
        faces="postgres",
        starttls="postgres",
        remark="With a query that LLVM compiles",
    ),
    Entry(
        "mariadb",
        "mariadb.service",
        3306,
        """printf '[mariadbd]\\nssl-key=%s\\nssl-cert=%s\\n' $KEY $CERT \\
            >/etc/mysql/mariadb.conf.d/99-tls.cnf
        systemctl start $UNIT
        mariadb -e "create user web@localhost identified by 'word' require ssl" """,
        "mariadb -h 127.0.0.1 -u web -pword --ssl --skip-ssl-verify-server-cert -Ne 'select 6*7' "
        "| grep -qx 42",
        faces="mariadbd",
        key="/etc/mysql/server-key.pem",
        certificate="/etc/mysql/server-cert.pem",
        owner="mysql",
        starttls="mysql",
        reload="mariadb -e 'flush ssl'",
        denied=("io_uring",),
        remark="Is denied io_uring at each start, with an event, and does without",
    ),
    Entry(
        "redis",
        "redis-server.service",
        6380,
        """printf 'tls-port 6380\\ntls-key-file %s\\ntls-cert-file %s\\ntls-auth-clients no\\n' \\
            $KEY $CERT >>/etc/redis/redis.conf""",
        "redis-cli --tls --insecure -p 6380 ping | grep -qx PONG",
        faces="redis-server",
        key="/etc/redis/site.key",
        certificate="/etc/redis/site.crt",
        owner="redis",
        reload="redis-cli config set tls-key-file /etc/redis/site.key | grep -qx OK",
        remark="Reloads by `CONFIG SET`",
    ),
    Entry(
        "postfix",
        "postfix@-.service" if DEBIAN == "bookworm" else "postfix.service",
        25,
        # The guest has no name server, and no name of its own.
        "postconf -e myhostname=mail.example smtpd_peername_lookup=no",
        f"echo hello | {CURL} --ssl-reqd smtp://localhost --mail-from root@localhost "
        "--mail-rcpt root@localhost -T -",
        faces="smtpd",
        starttls="smtp",
    ),
    Entry(
        "dovecot",
        "dovecot.service",
        993,
        "useradd -m web; echo web:word | chpasswd; install -o web -g mail /dev/null /var/mail/web",
        f"{CURL} -u web:word imaps://localhost/ | grep -q INBOX",
        faces="imap-login",
    ),
    Entry(
        "mosquitto",
        "mosquitto.service",
        8883,
        """printf 'listener 8883 127.0.0.1\\nkeyfile %s\\ncertfile %s\\nallow_anonymous true\\n' \\
            $KEY $CERT >/etc/mosquitto/conf.d/tls.conf""",
        "mosquitto_pub -h localhost -p 8883 --cafile $CERT -t topic -m hello -q 1",
        faces="mosquitto",
        key="/etc/mosquitto/certs/site.key",
        certificate="/etc/mosquitto/certs/site.crt",
        owner="mosquitto",
    ),
    Entry(
        "unbound",
        "unbound.service",
        853,
        """cat >/etc/unbound/unbound.conf.d/tls.conf <<END
server:
  interface: 127.0.0.1@853
  tls-service-key: $KEY
  tls-service-pem: $CERT
END""",
        "dig +tls +short +timeout=120 @127.0.0.1 localhost | grep -qx 127.0.0.1",
        faces="unbound",
        key="/etc/unbound/tls/site.key",
        certificate="/etc/unbound/tls/site.crt",
        renew="systemctl restart unbound",
        remark="Takes a renewed key at a restart",
    ),
    Entry(
        "radicale",
        "radicale.service",
        5232,
        """sed -i 's/^#ssl = False/ssl = True/' /etc/radicale/config; adduser radicale ssl-cert
        install -d -o radicale -g radicale /var/lib/radicale/collections""",
        f"{CURL} https://localhost:5232/.web/ | grep -qi radicale",
        faces="radicale",
        reload="systemctl restart radicale",
        remark="In Python. It has no reload, and is restarted",
    ),
]

# These have no ready policy, and get one from "keywall discover --draft".
DRAFTED = [
    Entry(
        "lighttpd",
        "lighttpd.service",
        443,
        "lighty-enable-mod ssl",
        f"{CURL} https://localhost/ | grep -qi '<html'",
        faces="lighttpd",
        key="/etc/lighttpd/server.pem",
        certificate="/etc/lighttpd/server.pem",
        renew="systemctl restart lighttpd",
        remark="Takes a renewed key at a restart",
    ),
    Entry(
        "stunnel",
        "stunnel@site.service",
        8444,
        """cat >/etc/stunnel/site.conf <<END
foreground = yes
setuid = stunnel4
setgid = stunnel4
[echo]
accept = 127.0.0.1:8444
exec = /bin/echo
execArgs = echo hello
key = $KEY
cert = $CERT
END""",
        "openssl s_client -quiet -connect 127.0.0.1:8444 </dev/null 2>&1 | grep -q hello",
        faces="stunnel4",
        key="/etc/stunnel/site.key",
        certificate="/etc/stunnel/site.crt",
        reload="systemctl restart stunnel@site",
        remark="It has no reload, and is restarted",
    ),
    Entry(
        "vsftpd",
        "vsftpd.service",
        21,
        """sed -i 's/^ssl_enable=NO/ssl_enable=YES/' /etc/vsftpd.conf
        useradd -m files; echo files:word | chpasswd; touch /home/files/hello""",
        f"{CURL} --ssl-reqd -u files:word ftp://localhost/ | grep -q hello",
        faces="vsftpd",
        starttls="ftp",
        renew="systemctl restart vsftpd",
        remark="Takes a renewed key at a restart",
    ),
    Entry(
        "node",
        "node.service",
        8445,
        """cat >/srv/site.js <<END
const read = require('fs').readFileSync;
function sum(n) { let s = 0; for (let i = 0; i < n; i++) s = (s + i) | 0; return s; }
require('https').createServer({key: read('$KEY'), cert: read('$CERT')},
  (request, reply) => reply.end(String(sum(1e6)))).listen(8445, '127.0.0.1');
END
        printf '[Service]\\nUser=www-data\\nExecStart=/usr/bin/node /srv/site.js\\n' \\
            >/etc/systemd/system/node.service
        systemctl daemon-reload""",
        f"{CURL} https://localhost:8445/ | grep -qx 1783293664",
        faces="node",
        key="/etc/node/site.key",
        certificate="/etc/node/site.crt",
        owner="www-data",
        reload="systemctl restart node",
        denied=() if DEBIAN == "bookworm" else ("io_uring",),
        remark="Debian's build, in a unit of the test's. It is restarted. On Debian 13 it is "
        "denied io_uring, like mariadb",
    ),
]


def table():
    def row(entry, policy):
        level = f"`basic`: {', '.join(entry.causes)}" if entry.causes else "`full`"
        return f"| {entry.name} | {policy} | `{entry.faces}` | {level} | {entry.remark} |\n"

    head = "| Server | Policy | Takes connections | At level | Notes |\n|---|---|---|---|---|\n"
    ready = (row(entry, f"`{entry.name}`") for entry in SERVERS)
    return head + "".join([*ready, *(row(entry, "A draft") for entry in DRAFTED)])
