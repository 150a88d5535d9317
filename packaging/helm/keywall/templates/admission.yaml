{{- if .Values.requireRuntimeClass }}
{{- $name := printf "%s-runtime-class" .Release.Name }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name | quote }}
  labels: {{- include "keywall.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
  variables:
    - name: keys
      expression: >-
        object.metadata.?annotations.orValue({}).filter(key, key.startsWith('keywall.policy'))
    - name: known
      expression: >-
        ['keywall.policy'] + object.spec.containers.map(one, 'keywall.policy.' + one.name) +
        object.spec.?initContainers.orValue([]).map(one, 'keywall.policy.' + one.name)
  validations:
    - expression: >-
        oldObject == null || variables.keys.all(key,
        oldObject.metadata.?annotations[?key].orValue('') == object.metadata.annotations[key])
      message: a running pod keeps its Keywall policy; create the pod again
    - expression: >-
        oldObject != null || size(variables.keys) == 0 ||
        object.spec.?runtimeClassName.orValue('') == '{{ .Values.runtimeClass.name }}'
      message: "a pod that names a Keywall policy needs runtimeClassName: {{ .Values.runtimeClass.name }}"
    - expression: oldObject != null || variables.keys.all(key, key in variables.known)
      message: an annotation keywall.policy.NAME must name one of the pod's containers
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name | quote }}
  labels: {{- include "keywall.labels" . | nindent 4 }}
spec:
  policyName: {{ $name | quote }}
  validationActions: [Deny]
{{- end }}
