{{- define "berth.labels" -}}
app.kubernetes.io/name: berth
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service | quote }}
{{- with omit .Values.commonLabels "app.kubernetes.io/name" "app.kubernetes.io/instance" "app.kubernetes.io/managed-by" }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* Takes a dict of "root" and "component". */}}
{{- define "berth.selector" -}}
app.kubernetes.io/name: berth
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .component }}
{{- end }}

{{/* Takes a dict of "root", "component" and, optionally, "labels". The selector's labels cannot be overridden. */}}
{{- define "berth.podLabels" -}}
{{ merge (include "berth.selector" . | fromYaml) (.labels | default dict) .root.Values.commonLabels | toYaml }}
{{- end }}

{{/* Takes a dict of "root" and "suffix". */}}
{{- define "berth.metadata" -}}
name: {{ printf "%s%s" .root.Release.Name .suffix | quote }}
namespace: {{ .root.Release.Namespace | quote }}
labels: {{- include "berth.labels" .root | nindent 2 }}
{{- end }}

{{/* Together with the pod's security context, this meets the Pod Security Standard "restricted". */}}
{{- define "berth.containerSecurity" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes a dict of "root", "uid" and, optionally, "overrides". OpenShift assigns ids itself, and refuses any others. */}}
{{- define "berth.podSecurity" -}}
{{- $context := dict "runAsNonRoot" true "fsGroupChangePolicy" "OnRootMismatch" "seccompProfile" (dict "type" "RuntimeDefault") }}
{{- if not (.root.Capabilities.APIVersions.Has "security.openshift.io/v1") }}
{{- $context = merge $context (dict "runAsUser" .uid "runAsGroup" .uid "fsGroup" .uid) }}
{{- end }}
{{- range $key, $value := .overrides }}{{ $_ := set $context $key $value }}{{ end }}
{{- toYaml $context }}
{{- end }}

{{- define "berth.ownPodSecurity" -}}
{{ include "berth.podSecurity" (dict "root" . "uid" 65532 "overrides" .Values.podSecurityContext) }}
{{- end }}

{{- define "berth.image" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{/*
By default, ingress-nginx refuses bodies over 1 MB, holds back uploads, and ends an answer after a minute's silence.
OpenShift's router ends one after 30 s. Berth has limits of its own. Other controllers ignore these annotations.
*/}}
{{- define "berth.ingressAnnotations" -}}
{{- $annotations := dict
  "nginx.ingress.kubernetes.io/proxy-body-size" "0"
  "nginx.ingress.kubernetes.io/proxy-request-buffering" "off"
  "nginx.ingress.kubernetes.io/proxy-buffering" "off"
  "nginx.ingress.kubernetes.io/proxy-read-timeout" "3600"
  "nginx.ingress.kubernetes.io/proxy-send-timeout" "3600"
  "nginx.org/client-max-body-size" "0"
  "nginx.org/proxy-buffering" "false"
  "nginx.org/proxy-read-timeout" "3600s"
  "nginx.org/proxy-send-timeout" "3600s"
  "haproxy.router.openshift.io/timeout" "3600s"
}}
{{- range $key, $value := .Values.ingress.annotations }}{{ $_ := set $annotations $key $value }}{{ end }}
{{- toJson $annotations }}
{{- end }}

{{/* Gives text if the gateway has pods of its own, and otherwise nothing. */}}
{{- define "berth.hasGateway" -}}
{{- if and (not .Values.accountsOnly) (or .Values.gateway.enabled .Values.workloadDomain) }}true{{ end }}
{{- end }}
