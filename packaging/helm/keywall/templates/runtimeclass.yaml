apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: {{ .Values.runtimeClass.name | quote }}
  labels: {{- include "keywall.labels" . | nindent 4 }}
handler: {{ .Values.runtimeClass.handler | quote }}
scheduling:
  nodeSelector: {{- toYaml .Values.nodeSelector | nindent 4 }}
