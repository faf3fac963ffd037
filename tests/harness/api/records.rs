//! Rows that workers and gateways would write, for tests that have neither.

use crate::harness::*;

impl Install {
    /// Makes the workload a service that has been running for a day.
    pub async fn fake_running(&self, Workload { id, .. }: &Workload) {
        let running = format!(
            "UPDATE workloads SET status = 'running' WHERE id = '{id}';
             UPDATE protons SET status = 'running', running_since = now() - interval '1 day' WHERE workload_id = '{id}'"
        );
        self.database.execute(&running).await;
    }

    /// Makes the workload a running service that has just had these requests.
    pub async fn fake_requests(&self, workload: &Workload, requests: u32, server_errors: u32) {
        self.fake_running(workload).await;
        let traffic = format!(
            "INSERT INTO request_statistics
             SELECT id, date_trunc('minute', now()), proton_id, {requests}, 0, {server_errors}, 1000, 1, '{{{requests}}}', now()
             FROM workloads WHERE id = '{}'",
            workload.id
        );
        self.database.execute(&traffic).await;
    }

    /// Records that one pod held these GPUs, a core and 1 GiB on the flavor `l4`. The times are SQL.
    pub async fn fake_usage(
        &self,
        workload: &Workload,
        queue: &str,
        gpus: u32,
        [start, end]: [&str; 2],
    ) {
        let record = format!(
            r#"INSERT INTO usage_records
               SELECT new_id(), w.id, o.id, o.name, u.id, u.username, 'default', '{queue}',
                      '{{"cpu": "l4", "memory": "l4", "nvidia.com/gpu": "l4"}}', 1,
                      '{{"cpu": 1, "memory": 1073741824, "nvidia.com/gpu": {gpus}}}', {start}, {end}
               FROM workloads w JOIN organizations o ON o.id = w.organization_id JOIN users u ON u.id = w.creator_id
               WHERE w.id = '{}'"#,
            workload.id
        );
        self.database.execute(&record).await;
    }

    /// Records that the workload has held these GPUs for a day.
    pub async fn fake_holding(&self, workload: &Workload, queue: &str, gpus: u32) {
        self.fake_usage(workload, queue, gpus, ["now() - interval '1 day'", "NULL"]).await;
    }

    /// Makes an organization whose default queue has its name, is in the cohort `all`, and owns GPUs of the flavor `l4`.
    pub async fn tenant_with_l4s(&self, name: &str, gpus: u32) -> Tenant {
        let tenant = self.tenant(name).await;
        let queue = Gpus { resource: "nvidia.com/gpu".into() }.queue(name, gpus);
        let queue = queue.with("/spec/resourceGroups/0/flavors/0/name", json!("l4"));
        self.apply(&[
            document("ResourceFlavor", "l4", json!({})),
            queue,
            grant(&tenant, "default", name),
        ])
        .await;
        tenant
    }
}
