# "./dev package" builds the image. Import it on each node, or push it to a registry of your own.
image:
  repository: localhost/keywall
  tag: ""  # The chart's appVersion.
  pullPolicy: IfNotPresent
imagePullSecrets: []

# By name. Each is a policy with "containers: true", as a map or as text.
policies: {}
# By soname, such as libfoo.so.1.
profiles: {}

runtimeClass:
  name: keywall
  handler: keywall  # Its name in containerd's configuration.

# Refuses a pod that names a policy and lacks the RuntimeClass, since it would run unprotected.
requireRuntimeClass: true

# Served at /metrics.txt, by a container that has no privileges.
metrics:
  enabled: true
  address: ""  # All of the pod's.
  port: 9753
  user: 61953  # The pod sees the node's processes, so nothing else there may have this uid.
hostNetwork: false

probes:
  periodSeconds: 30
  timeoutSeconds: 20

# The RuntimeClass sends its pods to the same nodes.
nodeSelector:
  kubernetes.io/os: linux
  kubernetes.io/arch: amd64
tolerations:
  - operator: Exists
priorityClassName: system-node-critical
resources:
  requests: {cpu: 10m, memory: 64Mi}
