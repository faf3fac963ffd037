{{- define "berth.workers.rules" -}}
- apiGroups: [""]
  resources: [namespaces, secrets, services]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  verbs: [get, list, watch, create, update, delete]
# Deleted only when they have lost their owner, or outlive the deadline of a release.
- apiGroups: [apps]
  resources: [replicasets]
  verbs: [list, delete]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch, delete]
# To tell Kubernetes which pods a scale-down has drained.
- apiGroups: [""]
  resources: [pods]
  verbs: [patch]
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
# The readiness gate takes the gateway's path.
- apiGroups: [""]
  resources: [pods/portforward]
  verbs: [get, create]
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch]
{{- end }}
{{ include "berth.identity" (dict "root" . "component" "workers" "rules" (include "berth.workers.rules" .)) }}
