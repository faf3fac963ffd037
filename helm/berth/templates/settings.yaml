{{- if not .Values.accountsOnly }}
{{- if ne 1 (len (compact (list .Values.postgres.enabled .Values.database.url .Values.database.existingSecret))) }}
{{- fail "Set exactly one of database.url, database.existingSecret and, for a trial, postgres.enabled." }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "berth.metadata" (dict "root" $ "suffix" "-settings") | nindent 2 }}
data:
  settings.json: | {{- include "berth.settings" . | nindent 4 }}
{{- with .Values.privateCa.certificates }}
{{- if not (contains "-----BEGIN CERTIFICATE-----" .) }}
{{- fail "privateCa.certificates must be the text of PEM certificates. Use --set-file privateCa.certificates=ca.crt." }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "berth.metadata" (dict "root" $ "suffix" "-ca") | nindent 2 }}
data:
  ca.crt: {{ trimPrefix "\ufeff" . | toJson }}
{{- end }}
{{- with include "berth.logins" . }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "berth.metadata" (dict "root" $ "suffix" "-logins") | nindent 2 }}
data: {{- . | trim | nindent 2 }}
{{- end }}
{{- end }}
