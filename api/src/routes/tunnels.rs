use std::io;

use actix_web::{
    HttpRequest, HttpResponse,
    body::BodyStream,
    get,
    http::header,
    rt,
    web::{Data, Path, Payload},
};
use berth_cluster::{ContainerRun, Tunnel, TunnelKind};
use berth_model::{
    api::{
        fault::{self, Fault},
        problem::Problem,
    },
    observability::audit::AuditAction,
    primitives::id::WorkloadId,
    workload::proton::{ProtonSpec, Site},
};
use berth_store::Caller;
use futures::{StreamExt, TryStreamExt};
use serde::Deserialize;
use serde_json::json;
use tokio_util::{
    io::{ReaderStream, StreamReader},
    task::AbortOnDropHandle,
};
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{events::HEARTBEAT, workloads::WorkloadPath};
use crate::{
    Api,
    error::{Error, Result},
    extract::{Authenticated, Query, bearer_of},
};

const BUFFER_BYTES: usize = 64 << 10;

pub fn configure(config: &mut ServiceConfig) {
    config.service(exec).service(port_forward);
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
struct ExecQuery {
    /// The program and each of its arguments. The default is `sh`.
    command: Vec<String>,
    /// A pod's name, or the rank of a job's pod. The default is the first that runs.
    replica: Option<String>,
    /// The default is the primary container.
    container: Option<String>,
    stdin: bool,
    tty: bool,
}

/// Run a command in a container
///
/// This is a WebSocket with Kubernetes' subprotocol `v5.channel.k8s.io`. It needs the right to change the workload.
/// A browser also offers `base64url.bearer.authorization.k8s.io.KEY`, with its key in base64url.
#[utoipa::path(tag = "Workloads", operation_id = "execInWorkload", params(WorkloadPath, ExecQuery), responses(
    (status = SWITCHING_PROTOCOLS, description = "The command runs."),
    (status = BAD_REQUEST, description = "The request is not for a WebSocket.", body = Problem),
    (status = FORBIDDEN, description = "The caller may not change the workload, or `allowExec` is off.", body = Problem),
    (status = CONFLICT, description = "No such container runs.", body = Problem),
))]
#[get("/workloads/{workloadId}/exec")]
async fn exec(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    (request, payload): (HttpRequest, Payload),
    path: Path<WorkloadPath>,
    Query(ExecQuery { mut command, replica, container, stdin, tty }): Query<ExecQuery>,
) -> Result<HttpResponse> {
    let (site, _, run) = choose(&api, &caller, path.workload_id, replica, container).await?;
    if command.is_empty() {
        command.push("sh".into());
    }
    // The arguments may hold a secret.
    let details =
        json!({"replica": run.pod, "container": run.container, "program": command.first()});
    api.store.audit_entry_into(&caller, site.workload, AuditAction::Exec, details).await?;
    relay(
        api,
        &caller,
        (request, payload),
        (&site, &run),
        TunnelKind::Exec { command: &command, stdin, tty },
    )
    .await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct PortQuery {
    /// The default is a service's own port.
    port: Option<u16>,
    /// A pod's name, or the rank of a job's pod. The default is the first that runs.
    replica: Option<String>,
}

/// Connect to a port of a replica
///
/// This is a WebSocket with Kubernetes' subprotocol `v4.channel.k8s.io`, and carries one TCP connection. It needs the
/// right to change the workload.
#[utoipa::path(tag = "Workloads", operation_id = "forwardWorkloadPort", params(WorkloadPath, PortQuery), responses(
    (status = SWITCHING_PROTOCOLS, description = "The connection is being made."),
    (status = BAD_REQUEST, description = "The request is not for a WebSocket.", body = Problem),
    (status = FORBIDDEN, description = "The caller may not change the workload, or `allowExec` is off.", body = Problem),
    (status = CONFLICT, description = "No such replica runs.", body = Problem),
))]
#[get("/workloads/{workloadId}/portForward")]
async fn port_forward(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    (request, payload): (HttpRequest, Payload),
    path: Path<WorkloadPath>,
    Query(PortQuery { port, replica }): Query<PortQuery>,
) -> Result<HttpResponse> {
    let (site, spec, run) = choose(&api, &caller, path.workload_id, replica, None).await?;
    let missing =
        || Error::in_query(Fault::missing(fault::Path::of("port"), "is required for a job"));
    let port = port.or(spec.port()).ok_or_else(missing)?;
    let details = json!({"replica": run.pod, "port": port});
    api.store.audit_entry_into(&caller, site.workload, AuditAction::PortForward, details).await?;
    relay(api, &caller, (request, payload), (&site, &run), TunnelKind::PortForward { port }).await
}

fn unavailable(error: berth_cluster::Error) -> Error {
    Error::Unavailable(format!("The container cannot be reached. {error}"))
}

async fn choose(
    api: &Api,
    caller: &Caller,
    workload: WorkloadId,
    replica: Option<String>,
    container: Option<String>,
) -> Result<(Site, ProtonSpec, ContainerRun)> {
    for (site, spec) in api.store.sites_to_enter(caller, workload).await? {
        let primary = spec.containers.iter().enumerate().find(|(_, container)| container.primary);
        let container = container.clone().or(primary.map(|(index, it)| it.name_in_pod(index)));
        let is_wanted = |run: &ContainerRun| {
            let names = [Some(run.pod.clone()), run.rank.map(|rank| rank.to_string())];
            (replica.is_none() || names.contains(&replica))
                && container.as_ref() == Some(&run.container)
        };
        let cluster = api.fleet.get(&site.cluster).map_err(unavailable)?;
        if let Some(run) = cluster
            .running_containers(&site)
            .await
            .map_err(unavailable)?
            .into_iter()
            .find(is_wanted)
        {
            return Ok((site, spec, run));
        }
    }
    let message = "No such container runs. To get inside a task of an array, give the task's id.";
    Err(berth_store::Error::Conflict(message.into()).into())
}

async fn relay(
    api: Data<Api>,
    caller: &Caller,
    (request, payload): (HttpRequest, Payload),
    (site, run): (&Site, &ContainerRun),
    kind: TunnelKind<'_>,
) -> Result<HttpResponse> {
    let key = request.headers().get(header::SEC_WEBSOCKET_KEY);
    let key = key.ok_or(Error::BadHeader("This route takes only a WebSocket."))?;
    let (permit, workload) = (api.feed.enter(caller.organization)?, site.workload);
    let cluster = api.fleet.get(&site.cluster).map_err(unavailable)?;
    let Tunnel { headers, mut stream } =
        cluster.open_tunnel(run, &kind, key.as_bytes()).await.map_err(unavailable)?;

    let mut response = HttpResponse::SwitchingProtocols();
    for name in [header::SEC_WEBSOCKET_ACCEPT, header::SEC_WEBSOCKET_PROTOCOL] {
        if let Some(value) = headers.get(name.as_str()) {
            response.insert_header((name, value.as_bytes()));
        }
    }
    let (to_client, from_pod) = tokio::io::duplex(BUFFER_BYTES);
    let from_client =
        StreamReader::new(payload.map_err(|error| io::Error::other(error.to_string())));
    let task = AbortOnDropHandle::new(rt::spawn(async move {
        let (mut client, _permit) = (tokio::io::join(from_client, to_client), permit);
        tokio::select! {
            _ = tokio::io::copy_bidirectional_with_sizes(&mut client, &mut stream, BUFFER_BYTES, BUFFER_BYTES) => {}
            () = loss_of_access(&api, &request, workload) => {}
        }
    }));
    let body = ReaderStream::with_capacity(from_pod, BUFFER_BYTES).inspect(move |_| _ = &task);
    Ok(response.upgrade("websocket").body(BodyStream::new(body)))
}

/// Returns when the caller's key or role is gone. An outage of Postgres ends no shell.
async fn loss_of_access(api: &Api, request: &HttpRequest, workload: WorkloadId) {
    let check = async || {
        let caller = api.authenticator.caller(bearer_of(request.headers())?).await?;
        Ok::<_, Error>(api.store.sites_to_enter(&caller, workload).await?)
    };
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        let status =
            check().await.err().map(|error| actix_web::ResponseError::status_code(&error).as_u16());
        if matches!(status, Some(401 | 403 | 404)) {
            return;
        }
    }
}
