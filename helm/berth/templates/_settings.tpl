{{- define "berth.settings" -}}
{{- $peer := dict "app.kubernetes.io/name" "berth" "app.kubernetes.io/instance" .Release.Name }}
{{- $pullSecrets := list }}
{{- range .Values.imagePullSecrets }}{{ $pullSecrets = append $pullSecrets .name }}{{ end }}
{{- $connections := include "berth.connections" . | fromJson }}
{{- $settings := dict
  "listen" "[::]:8080"
  "metricsListen" "[::]:8081"
  "workerListen" "[::]:8081"
  "databaseConnections" $connections.pool
  "databaseMaxConnections" $connections.limit
  "databaseWaitSeconds" 120
  "shutdownDelaySeconds" 6
  "networkPolicyPeer" (dict "namespace" .Release.Namespace "podLabels" $peer)
  "networkProbeImage" (printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion))
  "networkProbePullSecrets" $pullSecrets
  "networkProbeTolerations" .Values.taskWorkers.tolerations
  "maxConcurrentReconciles" .Values.maxConcurrentReconciles
  "kubernetesClientConfigQPS" .Values.kubernetesClientConfigQPS
  "kubernetesClientConfigBurst" .Values.kubernetesClientConfigBurst
  "maxContainersPerGroup" .Values.workloads.maxContainersPerGroup
  "maxCredentialsPerContainer" .Values.workloads.maxCredentialsPerContainer
  "nodeGroups" .Values.nodeGroups
  "buildRegistry" .Values.builds.registry
  "buildRegistryInsecure" .Values.builds.insecure
  "builderImage" .Values.builds.builderImage
  "rateLimitPerSecond" .Values.rateLimit.perSecond
  "rateLimitBurst" .Values.rateLimit.burst
  "otlpEndpoint" .Values.otlpEndpoint
  "workloadDomain" .Values.workloadDomain
}}
{{- if and .Values.ingress.enabled .Values.ingress.host (not .Values.settings.consoleHost) }}
{{- $_ := set $settings "publicUrl" (print "https://" .Values.ingress.host) }}
{{- end }}
{{- with .Values.publicUrl }}{{ $_ := set $settings "publicUrl" . }}{{ end }}
{{- range $key, $value := .Values.oidc }}
{{- $_ := set $settings (print "oidc" (title $key)) $value }}
{{- end }}
{{- range $key, $value := $settings }}
{{- if not $value }}{{ $_ := unset $settings $key }}{{ end }}
{{- end }}
{{- range $key, $value := .Values.settings }}
{{- $_ := set $settings $key $value }}
{{- end }}
{{- toPrettyJson $settings }}
{{- end }}

{{- define "berth.env" -}}
- {name: BERTH_CONFIG, value: /etc/berth/settings.json}
{{- if .Values.postgres.enabled }}
- name: PGPASSWORD
  valueFrom: {secretKeyRef: {name: {{ .Release.Name }}-postgres, key: password}}
- {name: BERTH_DATABASE_URL, value: "postgres://postgres@{{ .Release.Name }}-postgres/berth"}
{{- else }}
- name: BERTH_DATABASE_URL
  valueFrom:
    secretKeyRef:
      name: {{ .Values.database.existingSecret | default (print .Release.Name "-logins") | quote }}
      key: {{ .Values.database.existingSecretKey | quote }}
{{- end }}
{{- range $name := list "LRS_CPU_CONTAINER_SIZES" "LRS_GPU_CONTAINER_SIZES" }}
{{- with get $.Values $name }}
- name: {{ $name }}
  value: {{ kindIs "string" . | ternary . (toJson .) | replace "$" "$$" | toJson }}
{{- end }}
{{- end }}
{{- if include "berth.privateCa" . }}
- {name: SSL_CERT_DIR, value: "/etc/ssl/certs:/etc/berth-ca"}
{{- end }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* The secret settings that were given directly as chart values. */}}
{{- define "berth.logins" -}}
{{- with .Values.database.url }}
{{ $.Values.database.existingSecretKey | quote }}: {{ b64enc . | quote }}
{{- end }}
{{- range $key := list "pushLogin" "pullLogin" }}
{{- with get $.Values.builds $key }}
{{ $key }}: {{ b64enc . | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/* The sources of a projected volume with the certificates of a private CA, or nothing. */}}
{{- define "berth.privateCa" -}}
{{- if .Values.privateCa.certificates }}
- configMap: {name: {{ print .Release.Name "-ca" | quote }}}
{{- end }}
{{- range $kind, $name := dict "configMap" .Values.privateCa.existingConfigMap "secret" .Values.privateCa.existingSecret }}
{{- if $name }}
- {{ $kind }}: {name: {{ quote $name }}, items: [{key: {{ quote $.Values.privateCa.key }}, path: {{ $kind }}.crt}]}
{{- end }}
{{- end }}
{{- end }}
