{{/*
The connections that Berth may hold at the worst moment: during an upgrade, with each autoscaler at its maximum. Each
Deployment then has one pod more than its replicas, and each of its old pods may still be finishing. Takes a dict of
"root", "pool" (databaseConnections) and "scaled" (the most replicas of a Deployment that sets no maxReplicas).
*/}}
{{- define "berth.connectionsNeeded" -}}
{{- $values := .root.Values }}
{{- /* Three are reserved for superusers. Two are for brief ones, such as the check of the server's address. */}}
{{- $sum := 5 }}
{{- $draining := 4 }}
{{- $servers := list $values.api }}
{{- if include "berth.hasGateway" .root }}{{ $servers = append $servers $values.gateway }}{{ end }}
{{- range $servers }}
{{- $replicas := .replicaCount }}
{{- if .autoscaling.enabled }}{{ $replicas = .autoscaling.maxReplicas | default (max $.scaled .autoscaling.minReplicas) }}{{ end }}
{{- /* Beside its pool, a server has two connections for keys and one that watches Postgres. */}}
{{- $sum = add $sum (mul (add1 $replicas) (add $.pool 3)) (mul $replicas $draining) }}
{{- end }}
{{- with and $values.taskWorkers.enabled $values.taskWorkers.replicaCount }}
{{- /* A worker has one for its readiness, and one that watches Postgres. */}}
{{- $sum = add $sum (mul (add1 .) (add $.pool 2)) (mul . $draining) }}
{{- end }}
{{- $sum }}
{{- end }}

{{/*
Shares Postgres's connections out, and gives JSON with its "limit", a "pool" and "scaled". It takes the most replicas, up
to 10, that leave each pod a pool of 6, and then the largest pool, up to 16, that still fits.
*/}}
{{- define "berth.connections" -}}
{{- $limit := .Values.postgres.enabled | ternary 300 .Values.database.maxConnections | int }}
{{- $given := .Values.settings.databaseConnections | default 0 | int }}
{{- $plan := dict "root" . "pool" ($given | default 6) "scaled" 1 }}
{{- $scaled := 1 }}
{{- range untilStep 2 11 1 }}
{{- if le (include "berth.connectionsNeeded" (set $plan "scaled" .) | int) $limit }}{{ $scaled = . }}{{ end }}
{{- end }}
{{- $_ := set $plan "scaled" $scaled }}
{{- $pool := 0 }}
{{- range empty $given | ternary (untilStep 4 17 1) (list $given) }}
{{- if le (include "berth.connectionsNeeded" (set $plan "pool" .) | int) $limit }}{{ $pool = . }}{{ end }}
{{- end }}
{{- if not (or $pool .Values.accountsOnly) }}
{{- $needed := include "berth.connectionsNeeded" (set $plan "pool" ($given | default 4)) }}
{{- fail (printf "During an upgrade, these replicas may need %s connections to Postgres, which allows %d. Set database.maxConnections to your Postgres's max_connections, or lower maxReplicas or databaseConnections." $needed $limit) }}
{{- end }}
{{- toJson (dict "limit" $limit "pool" $pool "scaled" $scaled) }}
{{- end }}
