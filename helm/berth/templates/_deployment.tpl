{{/* The Deployment of the API, the gateway or the workers. Takes a dict of "root", "component", "values" and "replicas". */}}
{{- define "berth.deployment" -}}
{{- $root := .root }}
{{- $isServer := ne .component "workers" }}
{{- $isGateway := eq .component "gateway" }}
{{- $probed := ternary "http" "metrics" $isServer }}
{{- $settings := include "berth.settings" $root | fromJson -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "berth.metadata" (dict "root" $root "suffix" (print "-" .component)) | nindent 2 }}
spec:
  replicas: {{ .replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "berth.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "berth.podLabels" (dict "root" $root "component" .component "labels" .values.podLabels) | nindent 8 }}
      annotations:
        checksum/settings: {{ print (include "berth.settings" $root) (include "berth.logins" $root) $root.Values.privateCa.certificates | sha256sum | quote }}
        {{- with .values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ $root.Release.Name }}-{{ ternary "api" "workers" $isServer }}
      enableServiceLinks: false
      {{- if $isServer }}
      # The last 15 s are for reporting the statistics of the last requests.
      terminationGracePeriodSeconds: {{ add $settings.shutdownDelaySeconds ($settings.shutdownTimeoutSeconds | default 3600) 15 }}
      {{- else }}
      terminationGracePeriodSeconds: 40
      {{- end }}
      securityContext: {{- include "berth.ownPodSecurity" $root | nindent 8 }}
      imagePullSecrets: {{ toJson $root.Values.imagePullSecrets }}
      nodeSelector: {{ toJson .values.nodeSelector }}
      tolerations: {{ toJson .values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "berth.selector" . | nindent 14 }}
      {{- /* As init containers, sidecars start before Berth and outlast it, so a database's proxy serves to the end. */}}
      {{- with $root.Values.sidecars }}
      initContainers:
        {{- range . }}
        - {{ merge (dict "restartPolicy" "Always") . | toJson }}
        {{- end }}
      {{- end }}
      {{- /* The logins are files, which the kubelet renews in a running pod. */}}
      {{- $logins := list }}
      {{- range $key := ternary (list) (list "pushLogin" "pullLogin") $isServer }}
      {{- if or $root.Values.builds.existingSecret (get $root.Values.builds $key) }}{{ $logins = append $logins $key }}{{ end }}
      {{- end }}
      containers:
        - name: berth
          {{- include "berth.image" $root | nindent 10 }}
          command: [berth, {{ get (dict "api" "serve" "gateway" "gateway" "workers" "work") .component }}]
          envFrom:
            - secretRef: {name: {{ $root.Values.existingSecret | default (print $root.Release.Name "-keys") | quote }}}
          env: {{- include "berth.env" $root | nindent 12 }}
            {{- if $isGateway }}
            - {name: BERTH_GATEWAY_LISTEN, value: {{ quote $settings.listen }}}
            {{- end }}
            {{- range $key := $logins }}
            - {name: BERTH_BUILD_{{ snakecase $key | upper }}_FILE, value: /etc/berth-registry/{{ $key }}}
            {{- end }}
            {{- if and (not $isServer) (include "berth.privateCa" $root) }}
            - {name: BERTH_BUILDER_CA_DIRECTORY, value: /etc/berth-ca}
            {{- end }}
          ports:
            {{- if $isServer }}
            - {name: http, containerPort: 8080}
            {{- end }}
            - {name: metrics, containerPort: 8081}
          startupProbe:
            httpGet: {path: {{ ternary "/healthz" "/readyz" $isGateway }}, port: {{ $probed }}}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 600
          # A server does not use /readyz here, because its gateway keeps serving cached routes while Postgres is down.
          readinessProbe:
            httpGet: {path: {{ ternary "/healthz" "/readyz" $isServer }}, port: {{ $probed }}}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: {{ $probed }}}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson .values.resources }}
          securityContext: {{- include "berth.containerSecurity" . | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: settings, mountPath: /etc/berth}
            - {name: uploads, mountPath: /tmp}
            {{- if include "berth.privateCa" $root }}
            - {name: private-ca, mountPath: /etc/berth-ca, readOnly: true}
            {{- end }}
            {{- if $logins }}
            - {name: registry-logins, mountPath: /etc/berth-registry, readOnly: true}
            {{- end }}
            {{- range $root.Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: settings
          configMap: {name: {{ $root.Release.Name }}-settings}
        - name: uploads
          emptyDir: {}
        {{- with include "berth.privateCa" $root }}
        - name: private-ca
          projected:
            sources: {{- trim . | nindent 14 }}
        {{- end }}
        {{- with $logins }}
        - name: registry-logins
          secret:
            secretName: {{ $root.Values.builds.existingSecret | default (print $root.Release.Name "-logins") | quote }}
            items:
              {{- range . }}
              - {key: {{ . }}, path: {{ . }}}
              {{- end }}
        {{- end }}
        {{- range $root.Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
{{- if $root.Values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "berth.metadata" (dict "root" $root "suffix" (print "-" .component)) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "berth.selector" . | nindent 6 }}
{{- end }}
{{- end }}

{{/* A Deployment with its HorizontalPodAutoscaler. Takes a dict of "root", "component" and "values". */}}
{{- define "berth.scaledDeployment" -}}
{{- $scaling := .values.autoscaling }}
{{- $name := print .root.Release.Name "-" .component }}
{{- /* An upgrade must not undo what the autoscaler chose, so it restates the present count. */}}
{{- $replicas := .values.replicaCount }}
{{- if $scaling.enabled }}
{{- $replicas = dig "spec" "replicas" $scaling.minReplicas (lookup "apps/v1" "Deployment" .root.Release.Namespace $name) }}
{{- end }}
{{ include "berth.deployment" (dict "root" .root "component" .component "values" .values "replicas" $replicas) }}
{{- if $scaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "berth.metadata" (dict "root" .root "suffix" (print "-" .component)) | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $name }}}
  minReplicas: {{ $scaling.minReplicas }}
  maxReplicas: {{ $scaling.maxReplicas | default (max (include "berth.connections" .root | fromJson).scaled $scaling.minReplicas) }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $scaling.targetCPUUtilizationPercentage }}}
{{- end }}
{{- end }}
