{{- define "berth.api.clusterRules" -}}
# The gateway watches pods to find ready replicas.
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch]
- apiGroups: [metrics.k8s.io]
  resources: [pods]
  verbs: [list]
# Deleting an organization must not destroy the volume claims in its namespace.
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [list]
# The API checks that a cluster being registered is not the default cluster.
- apiGroups: [""]
  resources: [namespaces]
  resourceNames: [kube-system]
  verbs: [get]
{{- end }}

{{- define "berth.api.namespacedRules" -}}
# The gateway port-forwards to pods whose addresses are not routable.
- apiGroups: [""]
  resources: [pods/exec, pods/portforward]
  verbs: [get, create]
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
{{- end }}
{{ include "berth.identity" (dict "root" . "component" "api" "values" .Values.api) }}
{{- if .Values.gpuExporterNamespace }}
{{- $rules := "- {apiGroups: [\"\"], resources: [pods/portforward], verbs: [get, create]}" }}
{{ include "berth.clusterRole" (dict "root" . "name" (print .Release.Namespace ":" .Release.Name "-gpu-exporter") "rules" $rules) }}
{{- end }}
