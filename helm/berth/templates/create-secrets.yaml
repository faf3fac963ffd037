{{- /*
A Job generates the keys and the trial database's password, unless they exist. The chart does not render
them, because `helm template` cannot read an existing Secret, and `helm rollback` would restore old keys.
*/}}
{{- $secrets := dict }}
{{- if not .Values.existingSecret }}{{ $_ := set $secrets "keys" (print .Release.Name "-keys") }}{{ end }}
{{- if .Values.postgres.enabled }}{{ $_ := set $secrets "postgres" (print .Release.Name "-postgres") }}{{ end }}
{{- define "berth.hook" -}}
{{ include "berth.metadata" . }}
annotations:
  helm.sh/hook: pre-install,pre-upgrade
  helm.sh/hook-weight: {{ quote .weight }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
{{- if and $secrets (not .Values.accountsOnly) }}
{{- $account := print .Release.Name "-secrets" }}
{{- $metadata := include "berth.hook" (dict "root" $ "suffix" "-secrets" "weight" 0) }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- $metadata | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- $metadata | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  # The Job annotates existing Secrets, so that Helm and Argo CD do not prune them.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: {{ values $secrets | sortAlpha | toJson }}
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "berth.hook" (dict "root" $ "suffix" "-secrets" "weight" 1) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ quote $account }}}
subjects:
  - {kind: ServiceAccount, name: {{ quote $account }}, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: batch/v1
kind: Job
{{- /* `kubectl apply` runs no hooks and cannot change a Job, so the Job's name changes with the values. */}}
{{- $suffix := print "-keys-" (toJson .Values | print .Chart.Version | sha256sum | trunc 4) }}
metadata: {{- include "berth.hook" (dict "root" $ "suffix" $suffix "weight" 2) | nindent 2 }}
spec:
  ttlSecondsAfterFinished: 600
  template:
    metadata:
      # A service mesh's sidecar would keep the Job from ending.
      labels: {{- include "berth.podLabels" (dict "root" $ "component" "secrets" "labels" (dict "sidecar.istio.io/inject" "false")) | nindent 8 }}
      annotations: {linkerd.io/inject: disabled}
    spec:
      restartPolicy: Never
      serviceAccountName: {{ quote $account }}
      enableServiceLinks: false
      securityContext: {{- include "berth.ownPodSecurity" . | nindent 8 }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.api.nodeSelector }}
      tolerations: {{ toJson .Values.api.tolerations }}
      containers:
        - name: berth
          {{- include "berth.image" $ | nindent 10 }}
          command: [berth, create-secrets]
          args:
            {{- range $option, $name := $secrets }}
            - {{ printf "--%s=%s" $option $name | quote }}
            {{- end }}
          resources: {{ toJson .Values.api.resources }}
          securityContext: {{- include "berth.containerSecurity" . | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
{{- end }}
