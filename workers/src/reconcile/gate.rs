//! The readiness gate: Kubernetes calls a pod ready from its node, which proves nothing about the
//! path that the gateway takes to it.

use std::time::Duration;

use berth_cluster::Body;
use berth_model::replica::Replica;
use berth_store::ProtonState;

use crate::Workers;

const PATIENCE: Duration = Duration::from_secs(10);

/// Sends one request the way the gateway would. Any HTTP answer counts, whatever its status.
pub async fn knock(
    workers: &Workers,
    proton: &ProtonState,
    replica: &Replica,
) -> Result<(), String> {
    let port = proton.spec.port;
    let address = replica.address.parse().map_err(|_| "the pod has no address")?;
    let target = workers.settings.dial_mode.target(&proton.site, &replica.name, address);

    // The readiness path is known to be cheap and harmless, which `/` may not be.
    let probe = proton.spec.primary().and_then(|primary| primary.readiness_probe.as_ref());
    let path = probe
        .filter(|probe| probe.port == port)
        .map_or("", |probe| probe.path.trim_start_matches('/'));
    let mut request = http::Request::new(Body::default());
    *request.uri_mut() = format!("/{path}").parse().unwrap_or_default();
    request
        .headers_mut()
        .insert(http::header::USER_AGENT, http::HeaderValue::from_static("berth-readiness"));

    match tokio::time::timeout(PATIENCE, workers.dialer.send(&target, port, request)).await {
        Ok(answer) => answer.map(drop).map_err(|error| error.to_string()),
        Err(_) => Err(format!("no answer within {} s", PATIENCE.as_secs())),
    }
}
