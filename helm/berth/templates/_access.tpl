{{/* cluster/src/access.rs derives the same names from the workers' account. */}}

{{/* The name of an account's cluster-wide objects and bindings. Takes a dict of "root" and "component". */}}
{{- define "berth.qualified" -}}
{{ .root.Release.Namespace }}:{{ .root.Release.Name }}-{{ .component }}
{{- end }}

{{/* Takes a dict of "root", "name" and "rules" (YAML text). */}}
{{- define "berth.clusterRole" -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ quote .name }}
  labels: {{- include "berth.labels" .root | nindent 4 }}
rules: {{- .rules | trim | nindent 2 }}
{{- end }}

{{/*
Binds a ClusterRole to a component's account. Takes a dict of "root", "component", "name", "role" and, optionally,
"annotations" and the "namespace" to which the binding is limited.
*/}}
{{- define "berth.binding" -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if not .namespace }}Cluster{{ end }}RoleBinding
metadata:
  name: {{ quote .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "berth.labels" .root | nindent 4 }}
  {{- with .annotations }}
  annotations: {{ toJson . }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote .role }}}
subjects:
  - kind: ServiceAccount
    name: {{ printf "%s-%s" .root.Release.Name .component | quote }}
    namespace: {{ quote .root.Release.Namespace }}
{{- end }}

{{/*
A service account with two roles: one for the whole cluster, and one for each namespace of Berth's. Takes a dict of
"root", "component" and "values".
*/}}
{{- define "berth.identity" -}}
{{- $name := include "berth.qualified" . }}
{{- $namespaced := print $name ":namespaced" -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "berth.metadata" (dict "root" .root "suffix" (print "-" .component)) | nindent 2 }}
  annotations: {{ toJson .values.serviceAccount.annotations }}
{{ include "berth.clusterRole" (dict "root" .root "name" $name "rules" (include (printf "berth.%s.clusterRules" .component) .root)) }}
{{ include "berth.binding" (dict "root" .root "component" .component "name" $name "role" $name) }}
{{ include "berth.clusterRole" (dict "root" .root "name" $namespaced "rules" (include (printf "berth.%s.namespacedRules" .component) .root)) }}
{{- $binding := dict "root" .root "component" .component "name" $name "role" $namespaced }}
{{- range uniq .root.Values.boundNamespaces }}
{{ include "berth.binding" (set $binding "namespace" .) }}
{{- end }}
{{- /*
The workers bind the role in their own namespaces. An upgrade from a chart without that role does so for them, before it
narrows the other role, so that running processes lose no access meanwhile.
*/}}
{{- $rbac := "rbac.authorization.k8s.io/v1" }}
{{- if and .root.Release.IsUpgrade (not (lookup $rbac "ClusterRole" "" $namespaced)) }}
{{- $_ := set $binding "annotations" (dict "helm.sh/hook" "pre-upgrade") }}
{{- $own := include "berth.ownNamespaces" .root }}
{{- range (lookup "v1" "Namespace" "" "").items }}
{{- if and (regexMatch $own .metadata.name) (not .metadata.deletionTimestamp) }}
{{ include "berth.binding" (set $binding "namespace" .metadata.name) }}
{{- end }}
{{- end }}
{{- end }}
{{- with .root.Values.gpuExporterNamespace }}
{{- $role := print $.root.Release.Namespace ":" $.root.Release.Name "-gpu-exporter" }}
{{ include "berth.binding" (dict "root" $.root "component" $.component "name" (print $name ":gpu-exporter") "role" $role "namespace" .) }}
{{- end }}
{{- end }}

{{/* A regular expression for the names of the namespaces in which builds may run. */}}
{{- define "berth.buildNamespaces" -}}
^(berth-builds(-[a-z0-9-]+)?{{ with .Values.settings.builderNamespace }}|{{ . }}{{ end }})$
{{- end }}

{{/* The same for all the namespaces that the workers may create. */}}
{{- define "berth.ownNamespaces" -}}
^berth-([0-9a-f]{24}|network-probe)$|{{ include "berth.buildNamespaces" . }}
{{- end }}
