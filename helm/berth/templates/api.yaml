{{- if not .Values.accountsOnly }}
{{- $scaling := .Values.api.autoscaling }}
{{- /* An upgrade must not undo what the autoscaler chose, so it restates the present count. */}}
{{- $replicas := .Values.api.replicaCount }}
{{- if $scaling.enabled }}
{{- $installed := lookup "apps/v1" "Deployment" .Release.Namespace (print .Release.Name "-api") }}
{{- $replicas = dig "spec" "replicas" $scaling.minReplicas $installed }}
{{- end }}
{{ include "berth.deployment" (dict "root" . "component" "api" "values" .Values.api "replicas" $replicas) }}
---
apiVersion: v1
kind: Service
metadata: {{- include "berth.metadata" (dict "root" $ "suffix" "") | nindent 2 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "berth.selector" (dict "root" $ "component" "api") | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
{{- if $scaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "berth.metadata" (dict "root" $ "suffix" "-api") | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ .Release.Name }}-api}
  minReplicas: {{ $scaling.minReplicas }}
  maxReplicas: {{ $scaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $scaling.targetCPUUtilizationPercentage }}}
{{- end }}
{{- end }}
