{{- if and (not .Values.accountsOnly) .Values.taskWorkers.enabled }}
{{ include "berth.deployment" (dict "root" . "component" "workers" "values" .Values.taskWorkers "replicas" .Values.taskWorkers.replicaCount) }}
{{- end }}
