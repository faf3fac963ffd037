{{- if and (not .Values.accountsOnly) .Values.postgres.enabled }}
apiVersion: v1
kind: Service
metadata: {{- include "berth.metadata" (dict "root" $ "suffix" "-postgres") | nindent 2 }}
spec:
  selector: {{- include "berth.selector" (dict "root" $ "component" "postgres") | nindent 4 }}
  ports:
    - {name: postgres, port: 5432}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "berth.metadata" (dict "root" $ "suffix" "-postgres") | nindent 2 }}
spec:
  serviceName: {{ .Release.Name }}-postgres
  selector:
    matchLabels: {{- include "berth.selector" (dict "root" $ "component" "postgres") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "berth.podLabels" (dict "root" $ "component" "postgres") | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {{- include "berth.podSecurity" (dict "root" . "uid" 999) | nindent 8 }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      containers:
        - name: postgres
          image: {{ quote .Values.postgres.image }}
          # This uses only Postgres's own programs, so it does not depend on a particular image's entry point.
          command:
            - sh
            - -ec
            - |
              if [ ! -d "$PGDATA" ]; then
                rm -rf /data/new
                initdb /data/new --username postgres --pwfile /login/password --encoding UTF8 --no-locale --auth-local trust --auth-host scram-sha-256
                echo 'host all all all scram-sha-256' >>/data/new/pg_hba.conf
                echo 'CREATE DATABASE berth' | postgres --single -D /data/new postgres
                mv /data/new "$PGDATA"
              fi
              chmod 700 "$PGDATA"
              exec postgres -c listen_addresses='*' -c unix_socket_directories=/tmp -c max_connections=300
          env:
            - {name: PGDATA, value: /data/postgres}
            - {name: PGHOST, value: /tmp}
            - {name: PGUSER, value: postgres}
          ports:
            - {name: postgres, containerPort: 5432}
          readinessProbe:
            exec: {command: [pg_isready]}
            periodSeconds: 2
            timeoutSeconds: 5
          lifecycle:
            # SIGTERM alone would wait for every client to leave.
            preStop:
              exec: {command: [sh, -c, kill -INT 1]}
          resources: {{ toJson .Values.postgres.resources }}
          securityContext: {{- include "berth.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: login, mountPath: /login}
            - {name: sockets, mountPath: /tmp}
      volumes:
        - name: login
          secret: {secretName: {{ .Release.Name }}-postgres}
        - name: sockets
          emptyDir: {}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.postgres.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .Values.postgres.storage }}}
{{- end }}
