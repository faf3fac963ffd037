# The chart installs these rules. A Prometheus without the operator can load this file directly.
groups:
  - name: berth
    rules:
      - alert: BerthHasNoScheduler
        expr: absent(berth_scheduler_leader == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No worker leads the scheduler, so no workload starts or scales. Check the workers and Postgres.
      - alert: BerthApiIsFailing
        expr: sum(rate(berth_api_requests_total{status=~"5.."}[5m])) / sum(rate(berth_api_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: More than 5% of API requests fail. The API's log has each cause.
      - alert: BerthClusterIsUnreachable
        expr: berth_cluster_reachable == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The cluster {{ $labels.cluster }} does not answer, and gets no new work.
      - alert: BerthClusterCredentialExpires
        expr: berth_cluster_credential_expiry_timestamp_seconds - time() < 14 * 86400
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Berth's credential for the cluster {{ $labels.cluster }} expires within 14 days, or has expired. Apply a kubeconfig with a lasting token.
      - alert: BerthHasUnknownObjects
        expr: berth_unknown_objects > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The cluster {{ $labels.cluster }} has objects that Berth's database does not know. See `berth admin unknown-objects list`.
      - alert: BerthJobsAreLate
        expr: berth_job_lag_seconds > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Jobs for the cluster {{ $labels.cluster }} wait for a worker. Add workers, or raise maxConcurrentReconciles.
      - alert: BerthJobsAreFailing
        expr: sum(rate(berth_job_duration_seconds_count{outcome="failed"}[10m])) / sum(rate(berth_job_duration_seconds_count[10m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: More than 20% of background jobs fail. The workers' log has each cause.
