//! `berth work`: the workers, and the port for their probes and metrics.

use std::sync::Arc;

use actix_web::{App, HttpResponse, HttpServer, web};
use anyhow::Result;
use berth_model::api::problem::Problem;
use berth_workers::Workers;
use tokio_util::sync::CancellationToken;

use crate::{process, settings::Settings};

pub async fn run(settings: Settings) -> Result<()> {
    let _traces = process::start_telemetry(&settings, Some("berth-workers"))?;
    let listener = process::listen("workerListen", settings.worker_listen)?;
    let (store, fleet) = process::connect(&settings, CancellationToken::new()).await?;
    let shutdown = process::shutdown_signal()?;
    tokio::spawn(process::shed_connections(store.clone(), shutdown.clone()));
    let workers = Workers::new(store, fleet, settings.workers);

    let shared = web::Data::from(Arc::clone(&workers));
    let probes = move || {
        App::new()
            .app_data(shared.clone())
            .route("/healthz", web::get().to(healthy))
            .route("/readyz", web::get().to(ready))
            .route("/metrics", web::get().to(metrics))
    };
    let probes = HttpServer::new(probes).workers(1).disable_signals().listen(listener)?.run();
    let handle = probes.handle();
    let working = async {
        workers.run(shutdown).await;
        handle.stop(false).await;
    };
    Ok(tokio::join!(probes, working).0?)
}

async fn healthy() -> HttpResponse {
    HttpResponse::Ok().json(serde_json::json!({"status": "ok"}))
}

async fn ready(workers: web::Data<Workers>) -> HttpResponse {
    match workers.unready_reason().await {
        Some(unready_reason) => {
            HttpResponse::ServiceUnavailable().json(Problem::text(unready_reason.into()))
        }
        None => healthy().await,
    }
}

async fn metrics(workers: web::Data<Workers>) -> HttpResponse {
    process::metrics_page(&workers.metrics().await)
}
