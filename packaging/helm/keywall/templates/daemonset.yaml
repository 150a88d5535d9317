apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "keywall.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "keywall.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "keywall.labels" . | nindent 8 }}
      annotations:
        kubectl.kubernetes.io/default-container: keywalld
        {{- if .Values.metrics.enabled }}
        prometheus.io/scrape: "true"
        prometheus.io/port: {{ .Values.metrics.port | quote }}
        prometheus.io/path: /metrics.txt
        {{- end }}
    spec:
      hostPID: true
      hostNetwork: {{ .Values.hostNetwork }}
      automountServiceAccountToken: false
      priorityClassName: {{ .Values.priorityClassName | quote }}
      imagePullSecrets: {{- toYaml .Values.imagePullSecrets | nindent 8 }}
      nodeSelector: {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.tolerations | nindent 8 }}
      containers:
        - name: keywalld
          {{- include "keywall.image" . | nindent 10 }}
          command: [keywall-node, run]
          securityContext:
            privileged: true
          resources: {{- toYaml .Values.resources | nindent 12 }}
          # The kernel verifies the hooks at each start, which is slow on a busy node.
          startupProbe:
            exec: {command: [busybox, test, -S, /run/keywall/runtime.sock]}
            periodSeconds: 2
            timeoutSeconds: {{ .Values.probes.timeoutSeconds }}
            failureThreshold: 300
          readinessProbe:
            exec: {command: [keywall, status]}
            {{- toYaml .Values.probes | nindent 12 }}
          livenessProbe:
            exec: {command: [keywall, status]}
            {{- toYaml .Values.probes | nindent 12 }}
          volumeMounts:
            - {name: sys, mountPath: /sys}
            - {name: run, mountPath: /run/keywall}
            - {name: state, mountPath: /var/lib/keywall}
            - {name: node, mountPath: /node}
            - {name: config, mountPath: /config, readOnly: true}
            - {name: metrics, mountPath: /metrics}
        {{- if .Values.metrics.enabled }}
        - name: metrics
          {{- include "keywall.image" . | nindent 10 }}
          command:
            - keywall-node
            - metrics
            - {{ printf "%s:%v" .Values.metrics.address .Values.metrics.port | trimPrefix ":" | quote }}
          ports:
            - {name: metrics, containerPort: {{ .Values.metrics.port }}}
          securityContext:
            runAsUser: {{ .Values.metrics.user }}
            runAsGroup: {{ .Values.metrics.user }}
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: metrics, mountPath: /metrics, readOnly: true}
            - {name: tmp, mountPath: /tmp}
        {{- end }}
      volumes:
        - {name: sys, hostPath: {path: /sys}}
        - {name: run, hostPath: {path: /run/keywall, type: DirectoryOrCreate}}
        - {name: state, hostPath: {path: /var/lib/keywall, type: DirectoryOrCreate}}
        - {name: node, hostPath: {path: /opt/keywall, type: DirectoryOrCreate}}
        - {name: config, configMap: {name: {{ .Release.Name | quote }}}}
        - {name: metrics, emptyDir: {medium: Memory}}
        - {name: tmp, emptyDir: {medium: Memory}}
