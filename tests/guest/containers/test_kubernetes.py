# SPDX-License-Identifier: Apache-2.0
"""The Helm chart on a real Kubernetes, while a client keeps asking nginx for its page."""

import json
import os
import signal
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.e2e.daemon import ask
from tests.e2e.tls.site import children_of
from tests.guest.containers.cluster import BIN, apply, cluster, fetch_cluster, kubectl
from tests.guest.containers.images import name_of
from tests.guest.containers.services import (
    NGINX,
    PARSER,
    WEB,
    Web,
    assert_nginx_is_protected,
    processes_in,
)
from tests.support import keywall, run, wait_for
from tests.tools.node_image import CHART
from tests.tools.paths import DEBIAN

pytestmark = [
    pytest.mark.long,
    pytest.mark.machine(kernel="6.12", boot="kubernetes", gibibytes=5),
    pytest.mark.host_first(call=fetch_cluster),
    pytest.mark.timeout(3000),
]


def eventually(condition, what):
    """Each look is dear on an emulated CPU."""
    return wait_for(lambda: condition() or time.sleep(3), what, 600)


def helm(directory, **policies):
    values = {"policies": policies, "hostNetwork": True, "metrics": {"address": "127.0.0.1"}}
    values["probes"] = {"timeoutSeconds": 120}
    (directory / "values.json").write_text(json.dumps(values))
    options = ("--values", directory / "values.json", "--disable-openapi-validation")
    run(BIN / "helm", "upgrade", "--install", "keywall", CHART, *options, check=True)


def policies_in_force():
    status = json.loads(keywall("status", "--json").stdout or "{}")
    return {policy["name"] for policy in status.get("policies", [])}


def publish(web):
    def named(kind, name, part, folder):
        files = {path.name: path.read_text() for path in folder.glob("[!.]*")}
        return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, part: files}

    secret = named("Secret", "tls", "stringData", web.secret)
    result = apply(secret, named("ConfigMap", "web", "data", web.settings))
    assert result.returncode == 0, result.stderr


def pod(**spec):
    container = {
        "name": "nginx",
        "image": name_of(DEBIAN),
        "command": NGINX,
        "securityContext": {"seccompProfile": {"type": "RuntimeDefault"}},
        "volumeMounts": [{"name": name, "mountPath": f"/etc/{name}"} for name in ("web", "tls")],
    }
    volumes = [{"name": "web", "configMap": {"name": "web"}}]
    volumes += [{"name": "tls", "secret": {"secretName": "tls"}}]
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "shop", "annotations": {"keywall.policy": "web"}},
        "spec": {"hostNetwork": True, "containers": [container], "volumes": volumes, **spec},
    }


def reads_as_nobody(path):
    nobody = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
    return run(*nobody, "/bin/busybox", "cat", path.name, cwd=path.parent).returncode == 0


@contextmanager
def watched(web, master):
    """Gives the counts of its rounds, and of each kind of failure. It needs no daemon."""
    counts = {"rounds": 0}
    done = threading.Event()
    secret = Path(f"/proc/{master}/root/etc/tls")

    def has_domain(pid):
        try:
            maps = Path(f"/proc/{pid}/maps").read_text()
        except (FileNotFoundError, ProcessLookupError):
            return True
        return not maps or "keywall-key:" in maps

    checks = {
        "request": web.request,
        "control": lambda: reads_as_nobody(secret / "tls.crt"),
        "closed key": lambda: not reads_as_nobody(secret / "tls.key"),
        "domains": lambda: all(map(has_domain, (master, *children_of(master)))),
    }

    def watch():
        while not done.wait(0.5):
            counts["rounds"] += 1
            for name, check in checks.items():
                try:
                    assert check()
                except Exception as error:
                    counts[f"{name}: {error!r}"] = counts.get(f"{name}: {error!r}", 0) + 1

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield counts
    finally:
        done.set()
        thread.join()


def daemon_pod():
    pods = json.loads(kubectl("get", "pods", "-lapp.kubernetes.io/name=keywall", "-ojson").stdout)
    for one in pods["items"]:
        if all(
            part["ready"] for part in one["status"].get("containerStatuses", [{"ready": False}])
        ):
            return one["metadata"]["name"]
    return None


def test_the_chart_protects_a_pod_through_every_change(public_tmp):
    web = Web(public_tmp)
    with cluster(public_tmp):
        helm(public_tmp, web=WEB)
        publish(web)
        first = eventually(daemon_pod, "the DaemonSet")
        assert "needs runtimeClassName: keywall" in apply(pod()).stderr
        assert apply(pod(runtimeClassName="keywall")).returncode == 0
        web.await_service()
        assert_nginx_is_protected("nginx")
        (container,) = ask("status")["containers"]
        assert (container["container"]["namespace"], container["container"]["pod"]) == (
            "default",
            "shop",
        )
        master = container["pid"]

        with watched(web, master) as counts:
            web.renew()
            publish(web)
            mounted = Path(f"/proc/{master}/root/etc/tls/tls.crt")
            renewed = (web.secret / "tls.crt").read_text()
            eventually(lambda: mounted.read_text() == renewed, "the Secret")
            os.kill(master, signal.SIGHUP)
            web.await_service()

            helm(public_tmp, web={**WEB, "children": "release"}, parser=PARSER)
            eventually(lambda: policies_in_force() == {"web", "parser"}, "the ConfigMap")
            assert all(process["outdated"] for process in processes_in("nginx"))

            kubectl("delete", "pod", first)
            assert eventually(daemon_pod, "the new pod") != first
            assert_nginx_is_protected("nginx")
        assert list(counts) == ["rounds"] and counts["rounds"] > 20, counts

        labels = 'level="full",container="nginx",pod="shop",namespace="default"} 1'
        scrape = ("curl", "-s", "--noproxy", "*", "http://127.0.0.1:9753/metrics.txt")
        eventually(lambda: labels in run(*scrape).stdout, "the metrics")
        # A node on loopback has no address for "kubectl exec".
        daemon = run("pgrep", "-x", "keywalld", check=True).stdout.strip()
        run("nsenter", "--target", daemon, "--mount", "keywall", "verify", "web", check=True)
        changed = kubectl(
            "annotate", "--overwrite", "pod/shop", "keywall.policy=parser", check=False
        )
        assert "create the pod again" in changed.stderr
