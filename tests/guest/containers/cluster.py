# SPDX-License-Identifier: Apache-2.0
"""A Kubernetes of one node on loopback, from conda-forge's builds."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.guest.containers import images
from tests.guest.containers.engines import containerd, fetch_engines, install_engines
from tests.support import background, run, wait_for
from tests.tools import node_image
from tests.tools.paths import BUILD, CACHE, DEBIAN, DevError, locked

HOME = CACHE / "kubernetes"
BIN = HOME / "root/bin"
PACKAGES = ("etcd", *(f"kubernetes-{part}" for part in ("server", "node", "client", "helm")))
NODE_IMAGE = BUILD / "keywall-image.tar"
PAUSE_IMAGE = BUILD / "pause-image.tar"
TOKEN = "only-for-this-guest"

# The second part is what docs/containers.md asks of a node.
CONTAINERD = """
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:1"
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.keywall]
runtime_type = "io.containerd.runc.v2"
pod_annotations = ["keywall.policy*"]
options.BinaryName = "/opt/keywall/bin/keywall-runc"
"""
KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "address": "127.0.0.1",
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    "cgroupDriver": "cgroupfs",
    "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
    "evictionHard": {"memory.available": "1Mi"},
    "imageGCHighThresholdPercent": 100,
    "localStorageCapacityIsolation": False,
    "makeIPTablesUtilChains": False,
    "resolvConf": "",
    "runtimeRequestTimeout": "10m",
    "syncFrequency": "15s",
}


def fetch_cluster():
    fetch_engines()
    with locked(HOME):
        if not (BIN / "helm").exists():
            if not shutil.which("micromamba"):
                raise DevError(
                    "the test of the Helm chart takes Kubernetes by micromamba; install it"
                )
            create = ["micromamba", "create", "-qy", "-p", HOME / "root", "-c", "conda-forge"]
            subprocess.run([*create, *PACKAGES], stdout=sys.stderr, check=True)
    node_image.write_node_image(BUILD, NODE_IMAGE)
    layer = subprocess.check_output(["tar", "-cC", "/", "bin/busybox"])
    pause = ["/bin/busybox", "sh", "-c", "trap exit TERM; /bin/busybox sleep 1000d & wait"]
    node_image.write_image(PAUSE_IMAGE, "localhost/pause:1", layer, pause)


def kubectl(*words, check=True, **options):
    return run(BIN / "kubectl", *words, check=check, **options)


def apply(*objects):
    manifest = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    return kubectl("apply", "--validate=false", "-f-", input=manifest, check=False)


def _write_settings(directory):
    run("openssl", "genrsa", "-out", directory / "accounts.key", 2048, check=True)
    (directory / "tokens").write_text(f"{TOKEN},admin,1,system:masters\n")
    (directory / "kubelet.json").write_text(json.dumps(KUBELET))
    server = {"server": "https://127.0.0.1:6443", "insecure-skip-tls-verify": True}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "guest", "cluster": server}],
        "users": [{"name": "admin", "user": {"token": TOKEN}}],
        "contexts": [{"name": "guest", "context": {"cluster": "guest", "user": "admin"}}],
        "current-context": "guest",
    }
    (directory / "kubeconfig").write_text(json.dumps(config))
    (directory / "kubeconfig").chmod(0o600)
    os.environ["KUBECONFIG"] = str(directory / "kubeconfig")
    # A node isn't ready without a network, even if every pod uses the host's.
    Path("/etc/cni/net.d").mkdir(parents=True, exist_ok=True)
    Path("/etc/cni/net.d/00.conf").write_text(
        '{"cniVersion":"0.3.1","name":"lo","type":"loopback"}'
    )


@contextmanager
def cluster(directory):
    install_engines()
    _write_settings(directory)
    client = (f"--kubeconfig={directory}/kubeconfig",)
    alone = (*client, "--leader-elect=false", "--secure-port=0")
    key = directory / "accounts.key"
    with ExitStack() as stack:

        def start(name, *options):
            log = stack.enter_context((directory / f"{name}.log").open("w"))
            stack.enter_context(background(BIN / name, *options, stdout=log, stderr=log))

        stack.enter_context(containerd(directory, CONTAINERD))
        for archive in (PAUSE_IMAGE, NODE_IMAGE, images.archive_of(DEBIAN)):
            run("ctr", "-n", "k8s.io", "images", "import", archive, check=True)
        start("etcd", "--data-dir=/var/tmp/etcd", "--unsafe-no-fsync")
        start(
            "kube-apiserver",
            *("--etcd-servers=http://127.0.0.1:2379", f"--cert-dir={directory}/certificates"),
            *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--allow-privileged"),
            *("--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24"),
            *(f"--token-auth-file={directory}/tokens", "--service-account-issuer=https://guest"),
            *(f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"),
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
            *(
                "--enable-priority-and-fairness=false",
                "--kubelet-preferred-address-types=InternalIP",
            ),
        )
        wait_for(
            lambda: kubectl("get", "--raw=/readyz", check=False).stdout == "ok", "the API", 900
        )
        start("kube-scheduler", *alone)
        start("kube-controller-manager", *alone, "--controllers=daemonset")
        start("kubelet", *client, f"--config={directory}/kubelet.json", "--node-ip=127.0.0.1")
        try:
            yield
        except BaseException:
            print(kubectl("describe", "pods", "-A", check=False).stdout[-6000:])
            for log in (*directory.glob("kubelet.log"), *Path("/var/log/pods").glob("*/*/*.log")):
                print(f"--- {log}\n{log.read_text()[-3000:]}")
            raise
