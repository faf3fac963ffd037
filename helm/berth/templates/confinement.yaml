{{/* RBAC cannot limit a permission to namespaces that do not exist yet, so these policies do. */}}

{{- /* Takes a dict of "root", "suffix", "user" and "spec" (YAML text, which may add match conditions). */}}
{{- define "berth.policy" -}}
{{- $name := printf "%s.%s.%s" .suffix .root.Release.Name .root.Release.Namespace }}
{{- $spec := fromYaml .spec }}
{{- $isUser := dict "name" "user" "expression" (printf "request.userInfo.username == %q" .user) }}
{{- $_ := set $spec "matchConditions" (prepend ($spec.matchConditions | default list) $isUser) -}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ quote $name }}
  labels: {{- include "berth.labels" .root | nindent 4 }}
spec: {{- toYaml $spec | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ quote $name }}
  labels: {{- include "berth.labels" .root | nindent 4 }}
spec:
  policyName: {{ quote $name }}
  validationActions: [Deny]
{{- end }}

{{- define "berth.policy.namespaces" -}}
matchConstraints:
  resourceRules:
    - {apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [CREATE, UPDATE, DELETE]}
variables:
  - name: name
    expression: "(object == null ? oldObject : object).metadata.name"
validations:
  - expression: variables.name.matches('{{ include "berth.ownNamespaces" . }}')
    message: Berth may change only its own namespaces.
  # A privileged pod would give the workers a node, and with it every pod there.
  - expression: >-
      object == null || variables.name.matches('{{ include "berth.buildNamespaces" . }}') ||
      object.metadata.?labels[?'pod-security.kubernetes.io/enforce'].orValue('') in ['baseline', 'restricted']
    message: Berth's namespaces must enforce Pod Security.
{{- end }}

{{- define "berth.policy.bindings" -}}
matchConstraints:
  resourceRules:
    - {apiGroups: [rbac.authorization.k8s.io], apiVersions: [v1], resources: [rolebindings], operations: [CREATE, DELETE]}
validations:
  - expression: request.namespace.matches('{{ include "berth.ownNamespaces" . }}')
    message: Berth may bind roles only in its own namespaces. Add a bound namespace to the chart's boundNamespaces.
  - expression: >-
      object == null || object.?subjects.orValue([]).all(s, s.kind == 'ServiceAccount' &&
      s.?namespace.orValue('') == '{{ .Release.Namespace }}' && s.name in ['{{ .Release.Name }}-api', '{{ .Release.Name }}-workers'])
    message: Berth may bind roles only to its own accounts.
{{- end }}

{{- define "berth.policy.services" -}}
matchConstraints:
  resourceRules:
    - {apiGroups: [""], apiVersions: [v1], resources: [services], operations: [CREATE, UPDATE]}
validations:
  - expression: size(object.spec.?externalIPs.orValue([])) == 0
    message: Berth's Services may not take over other addresses.
{{- end }}

{{- /* Builds need more than Pod Security's baseline allows, so their namespace has this instead. */}}
{{- define "berth.policy.builds" -}}
matchConstraints:
  resourceRules:
    - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    - {apiGroups: [""], apiVersions: [v1], resources: [pods/ephemeralcontainers], operations: [UPDATE]}
    - {apiGroups: [apps, batch], apiVersions: [v1], resources: [deployments, replicasets, jobs], operations: [CREATE, UPDATE]}
matchConditions:
  - name: builds
    expression: request.namespace.matches('{{ include "berth.buildNamespaces" . }}')
variables:
  - name: pod
    expression: "request.kind.kind == 'Pod' ? dyn(object).spec : dyn(object).spec.template.spec"
  - name: contexts
    expression: >-
      (variables.pod.containers + variables.pod.?initContainers.orValue([]) + variables.pod.?ephemeralContainers.orValue([]))
      .filter(c, has(c.securityContext)).map(c, c.securityContext)
validations:
  - expression: >-
      !variables.pod.?hostNetwork.orValue(false) && !variables.pod.?hostPID.orValue(false) &&
      !variables.pod.?hostIPC.orValue(false) && !variables.pod.?volumes.orValue([]).exists(v, has(v.hostPath))
    message: A build may not use its node's namespaces or files.
  {{- /* An admin who chooses the builder's security context also chooses what it may have. */}}
  {{- if not .Values.settings.builderSecurityContext }}
  - expression: >-
      !variables.pod.?hostUsers.orValue(true) || variables.contexts.all(c, !c.?privileged.orValue(false) &&
      c.?capabilities.?add.orValue([]).all(name, name in ['AUDIT_WRITE', 'CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'KILL',
      'MKNOD', 'NET_BIND_SERVICE', 'SETFCAP', 'SETGID', 'SETPCAP', 'SETUID', 'SYS_CHROOT'
      {{- /* The builder mounts file systems and makes namespaces. */}}
      {{- if or .Values.builds.registry .Values.settings.buildRegistry }}, 'NET_ADMIN', 'SYS_ADMIN'{{ end }}]))
    message: A build may not have these privileges. Set the chart's builds.registry, and give any builderSecurityContext under its settings.
  {{- end }}
  {{- /* SYS_ADMIN is enough to take over a node, so the workers must not choose that node. */}}
  {{- with .Values.settings.builderNodeSelector }}
  - expression: >-
      variables.pod.?nodeName.orValue('') == ''
      {{- range $key, $value := . }} && variables.pod.?nodeSelector[?{{ toJson $key }}].orValue('') == {{ toString $value | toJson }}{{ end }}
    message: A build must run on the nodes that the chart's settings.builderNodeSelector names.
  {{- end }}
{{- end }}

{{- define "berth.policy.logs" -}}
matchConstraints:
  resourceRules:
    - {apiGroups: [""], apiVersions: [v1], resources: [nodes/proxy], operations: [CONNECT]}
validations:
  # The kubelet names a pod's directory NAMESPACE_POD_UID.
  - expression: >-
      !request.name.contains(':') &&
      object.path.matches('^/logs/pods/[a-z0-9-]+_[a-z0-9.-]+_[0-9a-f-]+/[a-z0-9-]+/([0-9]+[.]log[a-z0-9.-]*)?$') &&
      authorizer.serviceAccount('{{ .Release.Namespace }}', '{{ .Release.Name }}-workers').group('').resource('pods')
      .subresource('log').namespace(object.path.split('/')[3].split('_')[0]).check('get').allowed()
    message: Berth may read only the log files of pods in its own namespaces.
{{- end }}

{{- $qualified := include "berth.qualified" (dict "root" . "component" "workers") }}
{{- range list "namespaces" "bindings" "services" "builds" "logs" }}
{{- $user := eq . "logs" | ternary (print $qualified ":logs") (print "system:serviceaccount:" $qualified) }}
{{ include "berth.policy" (dict "root" $ "suffix" . "user" $user "spec" (include (print "berth.policy." .) $)) }}
{{- end }}
