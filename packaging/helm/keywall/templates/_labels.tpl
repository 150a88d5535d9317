{{- define "keywall.labels" -}}
app.kubernetes.io/name: keywall
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "keywall.image" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{- define "keywall.text" -}}
{{ if kindIs "string" . }}{{ quote . }}{{ else }}{{ toYaml . | quote }}{{ end }}
{{- end }}
