{{- define "berth.workers.clusterRules" -}}
{{- $name := include "berth.qualified" (dict "root" . "component" "workers") -}}
# One watch of each kind serves all namespaces, and placement counts other owners' pods. Secrets are not among these.
- apiGroups: [""]
  resources: [events, limitranges, namespaces, nodes, persistentvolumeclaims, pods, resourcequotas, services]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [deployments, replicasets]
  verbs: [get, list, watch]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, list, watch]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  verbs: [get, list, watch]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list, watch]
- apiGroups: [metrics.k8s.io]
  resources: [pods]
  verbs: [list]
# This ConfigMap shows that cluster-autoscaler runs.
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [cluster-autoscaler-status]
  verbs: [get]
# The policies in confinement.yaml limit the rest to Berth's own namespaces.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [create, update, delete]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [rolebindings]
  verbs: [get, list, watch, create, delete]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  resourceNames:
    - {{ print $name ":namespaced" | quote }}
    - {{ print (include "berth.qualified" (dict "root" . "component" "api")) ":namespaced" | quote }}
  verbs: [bind]
- apiGroups: [""]
  resources: [users]
  resourceNames: [{{ print $name ":logs" | quote }}]
  verbs: [impersonate]
{{- end }}

{{- define "berth.workers.namespacedRules" -}}
- apiGroups: [""]
  resources: [configmaps, secrets]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [""]
  resources: [limitranges, resourcequotas, services]
  verbs: [create, update, delete]
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [create, delete]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [create, update, delete]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [create, update, delete]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  verbs: [create, update, delete]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [create, update, delete]
# The workers pin a running service to its image's digest and to its nodes, and read an image's users.
- apiGroups: [apps]
  resources: [replicasets]
  verbs: [update, delete]
- apiGroups: [""]
  resources: [pods/ephemeralcontainers]
  verbs: [patch]
# The workers send gated pods to their nodes. They also annotate pods, to choose which ones a scale-down removes and to
# protect them from node autoscalers.
- apiGroups: [""]
  resources: [pods]
  verbs: [create, patch, delete]
# An AdmissionCheck asks the autoscaler for nodes.
- apiGroups: [autoscaling.x-k8s.io]
  resources: [provisioningrequests]
  verbs: [get, create, deletecollection]
- apiGroups: [""]
  resources: [podtemplates]
  verbs: [create, deletecollection]
# The workers check readiness as the gateway would. In a registered cluster, the API uses this account too.
{{ include "berth.api.namespacedRules" . }}
{{- end }}
{{ include "berth.identity" (dict "root" . "component" "workers" "values" .Values.taskWorkers) }}
{{- $name := include "berth.qualified" (dict "root" . "component" "workers") }}

{{- /*
pods/log serves only the newest file of a rotated log, so the workers read the node's files. An account with nodes/proxy
could run commands in any pod by calling a kubelet directly. So only this user has it. It has no credential, and only the
API server, where the policy applies, lets the workers impersonate it.
*/}}
{{- $reader := print $name ":logs" }}
{{ include "berth.clusterRole" (dict "root" . "name" $reader "rules" "- {apiGroups: [\"\"], resources: [nodes/proxy], verbs: [get]}") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ quote $reader }}
  labels: {{- include "berth.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $reader }}}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: {{ quote $reader }}}

{{- /* The network probe runs Berth's image, so the workers copy its logins into the probe's namespace. */}}
{{- with (include "berth.settings" . | fromJson).networkProbePullSecrets }}
{{- $role := print $name ":pull-secrets" }}
{{- $rule := dict "apiGroups" (list "") "resources" (list "secrets") "resourceNames" . "verbs" (list "get") }}
{{ include "berth.clusterRole" (dict "root" $ "name" $role "rules" (toYaml (list $rule))) }}
{{ include "berth.binding" (dict "root" $ "component" "workers" "name" $role "role" $role "namespace" $.Release.Namespace) }}
{{- end }}

{{- if .Values.accountsOnly }}
---
# Kubernetes fills this in with a token that does not expire. Deleting the Secret revokes it.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata: {{- include "berth.metadata" (dict "root" . "suffix" "-workers-token") | nindent 2 }}
  annotations:
    kubernetes.io/service-account.name: {{ print .Release.Name "-workers" | quote }}
{{- end }}
