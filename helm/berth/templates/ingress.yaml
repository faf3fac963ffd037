{{- if and (not .Values.accountsOnly) .Values.ingress.enabled }}
{{- $host := required "Set ingress.host." .Values.ingress.host }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "berth.metadata" (dict "root" $ "suffix" "") | nindent 2 }}
  annotations: {{ include "berth.ingressAnnotations" . }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecretName }}
  tls:
    - {hosts: [{{ quote $host }}], secretName: {{ quote . }}}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          {{- if include "berth.hasGateway" . }}
          - path: /api/v2/endpoints
            pathType: Prefix
            backend:
              service: {name: {{ print .Release.Name "-gateway" | quote }}, port: {name: http}}
          {{- end }}
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ quote .Release.Name }}, port: {name: http}}
{{- end }}
