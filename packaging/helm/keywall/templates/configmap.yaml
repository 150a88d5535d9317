apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "keywall.labels" . | nindent 4 }}
data:
  {{- range $name, $policy := .Values.policies }}
  {{ printf "policy.%s.yaml" $name | quote }}: {{ include "keywall.text" $policy }}
  {{- end }}
  {{- range $soname, $profile := .Values.profiles }}
  {{ printf "profile.%s.yaml" $soname | quote }}: {{ include "keywall.text" $profile }}
  {{- end }}
