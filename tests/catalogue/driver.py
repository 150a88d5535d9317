# SPDX-License-Identifier: Apache-2.0
"""What an admin and a client do to one server of the catalogue."""

import json
import shutil
from contextlib import contextmanager

from tests.catalogue.entries import SNAKEOIL_KEY
from tests.e2e.packaging.server import APT, Server
from tests.guest.harness import debian_root
from tests.guest.harness.machine import Machine
from tests.guest.harness.systemd_guest import SystemdGuest

PACKAGES = (
    *("apache2", "bind9-dnsutils", "dovecot-imapd", "haproxy", "lighttpd", "lighttpd-mod-openssl"),
    *("mariadb-server", "mosquitto", "mosquitto-clients", "nodejs", "openssh-server", "postfix"),
    *("postgresql", "radicale", "ssl-cert", "stunnel4", "unbound", "vsftpd", "dns-root-data"),
)
# An emulated CPU is slow, and a server may be up before it listens.
PATIENTLY = "for try in $(seq 60); do if ({}); then exit; fi; sleep 2; done; exit 1"


@contextmanager
def catalogue_host(archives):
    """A Debian with every server installed and none started, and with Keywall."""
    root = debian_root.fetch(*PACKAGES)
    with SystemdGuest(root, Machine()) as guest:
        host = Server(guest)
        for archive in archives:
            shutil.copy(archive, host.repository)
        root.copy_dependencies(archives, host.repository)
        guest.boot("systemd.unit=basic.target")
        host.use_only_repository()
        host.sh("printf '127.0.0.1 localhost %s\\n::1 localhost\\n' $(hostname) >/etc/hosts")
        host.publish()
        host.sh(f"{APT} install keywall")
        yield host


class Service:
    def __init__(self, host, entry):
        self.host = host
        self.entry = entry
        self._is_set_up = False

    def sh(self, script):
        entry = self.entry
        return self.host.sh(f"UNIT={entry.unit} KEY={entry.key} CERT={entry.certificate}\n{script}")

    def new_key(self):
        """A new file takes the old one's place, as at a renewal."""
        shared = self.entry.key == SNAKEOIL_KEY
        rights = "-g ssl-cert -m 640" if shared else f"-o {self.entry.owner} -m 600"
        self.sh(f"""
            cd $(mktemp -d)
            openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out cert \\
                -addext subjectAltName=DNS:localhost
            if [ $KEY = $CERT ]; then cat cert >>key; else install -D -m 644 cert $CERT; fi
            install -D {rights} key $KEY.new && mv $KEY.new $KEY && rm key
            """)

    def start(self):
        if not self._is_set_up:
            if self.entry.key != SNAKEOIL_KEY:
                self.new_key()
            self.sh(self.entry.set_up)
            self._is_set_up = True
        self.sh("systemctl restart $UNIT")
        self.assert_serves()

    def stop(self):
        self.host.guest.run(f"systemctl stop {self.entry.unit}; systemctl reset-failed")

    def reload(self):
        self.sh(self.entry.reload or "systemctl reload $UNIT")

    def renew(self):
        self.new_key()
        self.sh(self.entry.renew) if self.entry.renew else self.reload()

    def assert_serves(self):
        self.sh(PATIENTLY.format(self.entry.client))

    @contextmanager
    def connected(self):
        """With the certificate that is on disk now. Some servers have a process only meanwhile."""
        starttls = f"-starttls {self.entry.starttls}" if self.entry.starttls else ""
        connect = f"openssl s_client -ign_eof -connect 127.0.0.1:{self.entry.port} {starttls}"
        wanted = "$(sed -n '/BEGIN CERT/,$p' $CERT | sed -n 2p)"
        self.sh(
            PATIENTLY.format(f"""
            : >/run/held; stdbuf -oL {connect} </dev/null >/run/held 2>&1 & echo $! >/run/held.pid
            while kill -0 $! && ! grep -q 'Cipher is' /run/held; do sleep 0.5; done
            grep -qF "{wanted}" /run/held || {{ kill $!; false; }}
            """)
        )
        try:
            yield
        finally:
            self.host.guest.run("kill $(cat /run/held.pid)")

    def discovered(self):
        """The rows of `keywall discover` for the unit."""
        return [
            row for row in self.host.keywall("discover")["keys"] if row["unit"] == self.entry.unit
        ]

    def copies(self, policy):
        result = self.host.guest.run(f"keywall verify --json {policy}")
        assert result.stdout, result.stderr
        report = json.loads(result.stdout)
        assert result.returncode == (1 if report["copies"] else 0) and not report["exposed"], report
        return report["copies"]

    def assert_protected(self):
        name = self.entry.name
        self.assert_serves()
        with self.connected():
            status = self.host.keywall(f"status {name}")
            facing = self.sh(f"pgrep -x {self.entry.faces}").split()
            assert self.copies(name) == 0
        # A master that stays root takes no connection.
        workers = [p for p in status["processes"] if str(p["pid"]) in facing and p["uid"] != 0]
        assert workers, status
        for worker in workers:
            (domain,) = worker["domains"]
            causes = tuple(guards["cause"] for guards in domain["open_guards"])
            assert (causes, domain["level"] == "full") == (self.entry.causes, not causes), worker
        assert {pid for key in status["keys"] for pid in key["loaded_by"]} & {
            worker["pid"] for worker in workers
        }
        assert not any(key["exposed"] for key in status["keys"])
