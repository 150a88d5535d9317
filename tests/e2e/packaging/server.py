# SPDX-License-Identifier: Apache-2.0
"""A Debian server with nginx and redis on TLS, and its admin's tools."""

import json
import shutil
from contextlib import contextmanager

from tests.guest.harness.machine import Machine
from tests.guest.harness.systemd_guest import SystemdGuest
from tests.support import run

SET_UP = r"""
for name in nginx redis; do
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
        -keyout /etc/$name/site.key -out /etc/$name/site.crt
done
chown redis /etc/redis/site.key
cat >/etc/nginx/conf.d/site.conf <<END
server {
    listen 127.0.0.1:443 ssl;
    ssl_certificate site.crt;
    ssl_certificate_key site.key;
    return 200 "hello\n";
}
END
cat >>/etc/redis/redis.conf <<END
tls-port 6380
tls-cert-file /etc/redis/site.crt
tls-key-file /etc/redis/site.key
tls-auth-clients no
END
systemctl restart nginx redis-server
"""
ASK_NGINX = "curl -sSf --cacert /etc/nginx/site.crt https://localhost/ | grep -qx hello"
ASK_REDIS = "redis-cli --tls --cacert /etc/redis/site.crt -p 6380 ping | grep -qx PONG"
UNITS = {"nginx": "nginx.service", "redis": "redis-server.service"}
APT = "apt-get -y -q -o Dpkg::Use-Pty=0 -o APT::Sandbox::User=root"
# Loading the module provokes it.
FIRST_KEY_FAULT = r"arch/x86/mm/fault\.c:\d+ (at )?(do_kern_addr|exc_page)"
PROBE = "/usr/local/bin/probe"


def zlib_policy(**match):
    return {"version": 1, "match": match, "domains": {"z": {"protect": ["libz.so.1"]}}}


def tls_policy(name):
    keys = [f"/etc/{name}/site.key"]
    return {"version": 1, "match": {"units": [UNITS[name]]}, "domains": {"tls": {"tls-keys": keys}}}


def next_version(archive, directory):
    """The same package as a later release, with a monitor that differs."""
    tree = directory / archive.stem
    run("dpkg-deb", "--raw-extract", archive, tree, check=True)
    version = archive.name.split("_")[1]
    control = tree / "DEBIAN/control"
    control.write_text(control.read_text().replace(f" {version}", f" {version}+next"))
    for monitor in tree.glob("usr/lib/keywall/keywall-monitor.so"):
        monitor.write_bytes(monitor.read_bytes() + b"next")
    run("dpkg-deb", "--root-owner-group", "-Znone", "--build", tree, directory, check=True)
    shutil.rmtree(tree)


class Server:
    redis_level = "full"

    def __init__(self, guest):
        self.guest = guest
        self.repository = guest.directory / "repository"
        self.repository.mkdir(exist_ok=True)

    def sh(self, script):
        result = self.guest.run(script)
        if result.returncode:
            journal = self.guest.run("journalctl -b -n 40 --no-pager").stdout
            raise AssertionError(f"{script}\n{result.stdout}{result.stderr}\n{journal}")
        return result.stdout.strip()

    def succeeds(self, script):
        return self.guest.run(script).returncode == 0

    def use_only_repository(self):
        self.sh("""
            cd /etc/apt; rm -f sources.list sources.list.d/*
            echo 'deb [trusted=yes] file:/run/job/repository ./' >sources.list.d/local.list
            """)

    def publish(self):
        """Lets the guest's apt see the files in the repository."""
        index = run("dpkg-scanpackages", ".", cwd=self.repository, check=True).stdout
        (self.repository / "Packages").write_text(index)
        self.sh(f"{APT} update")

    def keywall(self, arguments, status=0):
        return json.loads(self.sh(f"s=0; keywall {arguments} --json || s=$?; [ $s = {status} ]"))

    def write(self, path, text):
        self.sh(f"mkdir -p $(dirname {path}); cat >{path} <<'END'\n{text}\nEND")

    def install_policy(self, name, policy):
        self.write(f"/etc/keywall/policies.d/{name}.yaml", json.dumps(policy))

    def property(self, unit, name):
        return self.sh(f"systemctl show --value -p {name} {unit}")

    def assert_serving(self):
        self.sh(f"{ASK_NGINX}\n{ASK_REDIS}")

    def levels(self, name):
        """Of the policy's processes, which must be all of its unit's, with no copy of the key."""
        processes = self.keywall(f"status {name}")["processes"]
        pids = self.sh(f"cat /sys/fs/cgroup/system.slice/{UNITS[name]}/cgroup.procs").split()
        assert {process["pid"] for process in processes} == set(map(int, pids)) != set()
        assert self.keywall(f"verify {name}")["copies"] == 0
        return {process["level"] for process in processes}

    def assert_protected(self):
        self.assert_serving()
        assert self.levels("nginx") == {"basic", "full"}  # The master stays root.
        assert self.levels("redis") == {self.redis_level}

    def has_monitor(self, unit):
        return self.succeeds(f"grep -q keywall /proc/{self.property(unit, 'MainPID')}/maps")

    def drop_ins(self):
        return self.sh("find /etc/systemd/system -name '*keywall-*.conf'").split()

    def upgrade_under_traffic(self):
        """To what is new in the repository. PROBE must be under a policy."""
        self.publish()
        daemon = self.property("keywalld", "MainPID")
        services = [self.property(unit, "MainPID") for unit in UNITS.values()]
        checks = {
            "nginx": ASK_NGINX,
            "redis": ASK_REDIS,
            "refused": f"! {PROBE} 0 2>/dev/null",
            # Under the hooks, it runs only if the monitor has enrolled.
            "started": f"LD_AUDIT=/usr/lib/keywall/keywall-monitor.so {PROBE} 0",
        }
        turn = "; ".join(
            f"if {check}; then echo ok; else echo failed; fi >>{name}"
            for name, check in checks.items()
        )
        self.sh(f"""
            mkdir /run/load; cd /run/load
            trap 'touch done; wait' EXIT
            until [ -e done ]; do {turn}; done &
            {APT} upgrade
            """)
        for name in checks:
            results = self.sh(f"cat /run/load/{name}").split()
            print(f"{name}: {results.count('ok')} of {len(results)}")
            assert set(results) == {"ok"} and len(results) >= 10, name

        assert self.property("keywalld", "MainPID") not in (daemon, "0")
        assert [self.property(unit, "MainPID") for unit in UNITS.values()] == services
        self.assert_protected()


@contextmanager
def fresh_server(root, archives):
    """Booted and serving. Its apt offers the archives, and nginx's own."""
    with SystemdGuest(root, Machine(), [FIRST_KEY_FAULT]) as guest:
        server = Server(guest)
        for archive in archives:
            shutil.copy(archive, server.repository)
        root.copy_dependencies(archives, server.repository)
        root.copy_archives("nginx", server.repository)
        guest.boot()
        server.use_only_repository()
        server.sh(SET_UP)
        server.publish()
        yield server
