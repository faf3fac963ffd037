//! Serves the web console, whose files are embedded in the binary. The console calls the API like
//! any other client.

use actix_web::{HttpRequest, HttpResponse, http::header, web};

use crate::{
    Api,
    error::{Error, Result},
};

/// The Content-Security-Policy. It allows only the console's own scripts, forbids inserting text as
/// HTML, and forbids framing.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

macro_rules! files {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../console/", $name)))),*] };
}

const FILES: &[(&str, &str)] = &files![
    "icon.svg",
    "index.html",
    "lib/api.js",
    "lib/chart.js",
    "lib/dom.js",
    "lib/form.js",
    "lib/format.js",
    "lib/parse.js",
    "lib/query.js",
    "lib/router.js",
    "lib/signals.js",
    "lib/sso.js",
    "lib/widgets.js",
    "lib/words.js",
    "main.js",
    "pages/budgets.js",
    "pages/bundles.js",
    "pages/container-form.js",
    "pages/new-workload.js",
    "pages/nodes.js",
    "pages/organizations.js",
    "pages/overview.js",
    "pages/policies.js",
    "pages/queues.js",
    "pages/sign-in.js",
    "pages/team/audit.js",
    "pages/team/credentials.js",
    "pages/team/index.js",
    "pages/team/keys.js",
    "pages/team/list.js",
    "pages/team/sharing.js",
    "pages/team/users.js",
    "pages/team/volumes.js",
    "pages/team/webhooks.js",
    "pages/usage.js",
    "pages/workload-rows.js",
    "pages/workload/edit.js",
    "pages/workload/index.js",
    "pages/workload/lists.js",
    "pages/workload/logs.js",
    "pages/workload/metrics.js",
    "pages/workload/platform.js",
    "pages/workload/rollout.js",
    "pages/workload/screen.js",
    "pages/workload/sharing.js",
    "pages/workload/summary.js",
    "pages/workload/terminal.js",
    "pages/workloads.js",
    "styles/content.css",
    "styles/drawings.css",
    "styles/forms.css",
    "styles/frame.css",
    "styles/narrow.css",
];

pub fn configure(config: &mut web::ServiceConfig) {
    config.route("/", web::get().to(serve)).route("/console/{file:.+}", web::get().to(serve));
}

async fn serve(api: web::Data<Api>, request: HttpRequest) -> Result<HttpResponse> {
    let host = request.headers().get(header::HOST).map(|host| host.as_bytes());
    let wanted = request.match_info().get("file").unwrap_or("index.html");
    let (name, content) = FILES
        .iter()
        .find(|(name, _)| *name == wanted)
        .filter(|_| api.settings.console.include(host))
        .ok_or(Error::NoSuchPath)?;
    let media_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Ok(HttpResponse::Ok()
        .content_type(media_type)
        .insert_header((header::CONTENT_SECURITY_POLICY, POLICY))
        .insert_header((header::CROSS_ORIGIN_OPENER_POLICY, "same-origin"))
        .insert_header((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .insert_header((header::CACHE_CONTROL, "no-cache"))
        .body(*content))
}
