# SPDX-License-Identifier: Apache-2.0
"""A Debian server with nginx and redis on TLS, and its admin's tools."""

import json
import shutil

from tests.support import run

SET_UP = r"""
rm /etc/apt/sources.list
echo 'deb [trusted=yes] file:/run/job/repository ./' >/etc/apt/sources.list.d/local.list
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
        assert self.levels("redis") == {"basic"}  # Its unit has a seccomp filter.

    def has_monitor(self, unit):
        return self.succeeds(f"grep -q keywall /proc/{self.property(unit, 'MainPID')}/maps")

    def drop_ins(self):
        return self.sh("find /etc/systemd/system -name '*keywall-*.conf'").split()
