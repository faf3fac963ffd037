//! Spans for requests and for the jobs that follow from them, sent by OTLP over HTTP.

use std::{collections::HashMap, sync::OnceLock, time::Duration};

use opentelemetry::{
    Context, KeyValue, TraceId, Value,
    propagation::TextMapPropagator,
    trace::{Span as _, SpanKind, Status, TraceContextExt, Tracer, TracerProvider},
};
use opentelemetry_otlp::{ExporterBuildError, SpanExporter, WithExportConfig};
use opentelemetry_sdk::{
    Resource,
    propagation::TraceContextPropagator,
    trace::{self as sdk, SdkTracer, SdkTracerProvider},
};
use url::Url;

/// The W3C header that names a span.
pub const PARENT_HEADER: &str = "traceparent";
const LAST_EXPORT_TIMEOUT: Duration = Duration::from_secs(2);

static TRACER: OnceLock<SdkTracer> = OnceLock::new();

/// Dropping it sends the spans that are left.
pub struct Export(SdkTracerProvider);

/// Until this is called, no span starts.
pub fn export(collector: &Url, service: &'static str) -> Result<Export, ExporterBuildError> {
    let endpoint = format!("{}/v1/traces", collector.as_str().trim_end_matches('/'));
    let provider = SdkTracerProvider::builder()
        .with_batch_exporter(SpanExporter::builder().with_http().with_endpoint(endpoint).build()?)
        .with_resource(Resource::builder().with_service_name(service).build())
        .build();
    TRACER.get_or_init(|| provider.tracer("berth"));
    Ok(Export(provider))
}

impl Drop for Export {
    fn drop(&mut self) {
        if let Err(error) = self.0.shutdown_with_timeout(LAST_EXPORT_TIMEOUT) {
            tracing::warn!(%error, "the last spans were not sent");
        }
    }
}

/// A span that is being recorded. It ends when it is dropped.
pub struct Span(sdk::Span);

impl Span {
    /// `None` if traces are off or the sampler passes it over. A malformed `parent` counts as none.
    pub fn of_request(method: &'static str, parent: Option<&str>) -> Option<Self> {
        Self::start(method, SpanKind::Server, parent)
    }

    pub fn of_job(name: &'static str, parent: &str) -> Option<Self> {
        Self::start(name, SpanKind::Consumer, Some(parent))
    }

    fn start(name: &'static str, kind: SpanKind, parent: Option<&str>) -> Option<Self> {
        let tracer = TRACER.get()?;
        let headers: HashMap<_, _> = parent
            .map(|parent| (PARENT_HEADER.to_owned(), parent.to_owned()))
            .into_iter()
            .collect();
        let parent = TraceContextPropagator::new().extract_with_context(&Context::new(), &headers);
        let span = tracer.span_builder(name).with_kind(kind).start_with_context(tracer, &parent);
        span.is_recording().then_some(Self(span))
    }

    pub fn trace_id(&self) -> TraceId {
        self.0.span_context().trace_id()
    }

    /// What a child takes for its `parent`.
    pub fn as_parent(&self) -> Option<String> {
        let context = Context::new().with_remote_span_context(self.0.span_context().clone());
        let mut headers = HashMap::new();
        TraceContextPropagator::new().inject_context(&context, &mut headers);
        headers.remove(PARENT_HEADER)
    }

    pub fn rename(&mut self, name: String) {
        self.0.update_name(name);
    }

    pub fn set(&mut self, key: &'static str, value: impl Into<Value>) {
        self.0.set_attribute(KeyValue::new(key, value));
    }

    pub fn fail(&mut self, cause: impl ToString) {
        self.0.set_status(Status::error(cause.to_string()));
    }
}
