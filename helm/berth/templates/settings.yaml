{{- if not .Values.accountsOnly }}
{{- if ne 1 (len (compact (list .Values.postgres.enabled .Values.database.url .Values.database.existingSecret))) }}
{{- fail "Set exactly one of database.url, database.existingSecret and, for a trial, postgres.enabled." }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "berth.metadata" (dict "root" $ "suffix" "-settings") | nindent 2 }}
data:
  settings.json: | {{- include "berth.settings" . | nindent 4 }}
{{- with include "berth.logins" . }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "berth.metadata" (dict "root" $ "suffix" "-logins") | nindent 2 }}
data: {{- . | trim | nindent 2 }}
{{- end }}
{{- if not .Values.existingSecret }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "berth.metadata" (dict "root" $ "suffix" "-keys") | nindent 2 }}
  annotations:
    # Stored credentials cannot be read without it, so it outlives an uninstall.
    helm.sh/resource-policy: keep
data:
  {{- range $key, $prefix := dict "BERTH_ENCRYPTION_KEYS" "" "BERTH_FIRST_ADMIN_KEY" "berth_" }}
  {{ $key }}: {{ include "berth.kept" (dict "root" $ "suffix" "-keys" "key" $key "new" (print $prefix (randBytes 32 | sha256sum))) }}
  {{- end }}
{{- end }}
{{- end }}
