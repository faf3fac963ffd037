{{- if and (not .Values.accountsOnly) .Values.workloadDomain }}
{{- $hosts := print "*." (regexReplaceAll "^(https?://)?(\\*\\.)?|(:[0-9]+)?/?$" (lower .Values.workloadDomain) "") }}
{{- $service := print .Release.Name "-gateway" }}
{{- if .Values.ingress.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "berth.metadata" (dict "root" $ "suffix" "-gateway") | nindent 2 }}
  annotations: {{ include "berth.ingressAnnotations" . }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.workloadTlsSecretName }}
  tls:
    - {hosts: [{{ quote $hosts }}], secretName: {{ quote . }}}
  {{- end }}
  rules:
    - host: {{ quote $hosts }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ quote $service }}, port: {name: http}}
{{- end }}
{{- with .Values.httpRoute.parentRefs }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {{- include "berth.metadata" (dict "root" $ "suffix" "-gateway") | nindent 2 }}
spec:
  parentRefs: {{ toJson . }}
  hostnames: [{{ quote $hosts }}]
  # Berth has timeouts of its own, and 0s turns those of the route off.
  rules:
    - matches:
        - headers: [{name: content-type, value: application/grpc}]
        - headers: [{name: content-type, value: application/grpc+proto}]
      backendRefs: [{name: {{ quote $service }}, port: 81}]
      timeouts: {request: 0s}
    - backendRefs: [{name: {{ quote $service }}, port: 80}]
      timeouts: {request: 0s}
{{- end }}
{{- end }}
