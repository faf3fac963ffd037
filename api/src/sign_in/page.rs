//! The HTML of sign-in. It has no script.

use actix_web::{
    HttpResponse, ResponseError,
    http::{StatusCode, header},
};
use berth_model::identity::{
    session::{SIGN_IN_PATH, SIGN_OUT_PATH},
    sign_in::OrganizationChoice,
};
use html_escape::encode_quoted_attribute as escape;

use super::destination::{Destination, Request};
use crate::error::Error;

const POLICY: &str =
    "default-src 'none'; style-src 'self'; base-uri 'none'; frame-ancestors 'none'";

/// An error that a person sees as a page.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    status: StatusCode,
    message: String,
}

impl Failure {
    pub fn bad_request(message: impl Into<String>) -> Self {
        Self { status: StatusCode::BAD_REQUEST, message: message.into() }
    }
}

impl<Cause: Into<Error>> From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        let error = cause.into();
        let status = error.status_code();
        if !status.is_server_error() {
            return Self { status, message: error.to_string() };
        }
        tracing::warn!(%error, "a sign-in failed");
        Self { status, message: "Berth cannot sign anyone in just now. Try again later.".into() }
    }
}

impl ResponseError for Failure {
    fn status_code(&self) -> StatusCode {
        self.status
    }

    fn error_response(&self) -> HttpResponse {
        render(self.status, "Sign-in failed", &alert(&self.message))
    }
}

fn alert(message: &str) -> String {
    format!(r#"<p role="alert" class="alert">{}</p>"#, escape(message))
}

fn render(status: StatusCode, title: &str, content: &str) -> HttpResponse {
    let html = format!(
        r#"<!doctype html>
<html lang="en">
<head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · Berth</title>
<link rel="stylesheet" href="/console/styles/frame.css"><link rel="stylesheet" href="/console/styles/forms.css"></head>
<body><main class="card narrow"><h1>{title}</h1>{content}</main></body>
</html>"#
    );
    HttpResponse::build(status)
        .content_type("text/html; charset=utf-8")
        .insert_header((header::CONTENT_SECURITY_POLICY, POLICY))
        .body(html)
}

pub fn sign_in(
    request: &Request,
    destination: &Destination,
    has_provider: bool,
    problem: Option<&str>,
) -> HttpResponse {
    let query = escape(&request.query()).into_owned();
    let provider = provider_form(request, "Sign in with your identity provider");
    let key = format!(
        r#"<form method="post" action="{SIGN_IN_PATH}?{query}">
<p><label>API key <input name="key" type="password" required></label></p><p><button>Sign in with the key</button></p></form>"#
    );
    let takes_key = *destination != Destination::Terminal;
    let content = [problem.map(alert), has_provider.then_some(provider), takes_key.then_some(key)];
    let status = if problem.is_some() { StatusCode::FORBIDDEN } else { StatusCode::OK };
    render(status, "Sign in", &String::from_iter(content.into_iter().flatten()))
}

/// Each choice leads through the provider again, so Berth keeps no token while the person decides.
pub fn choose(request: &Request, choices: &[OrganizationChoice]) -> HttpResponse {
    let form = |OrganizationChoice { id, name }: &OrganizationChoice| {
        let request = Request { organization: Some(id.to_string()), ..request.clone() };
        provider_form(&request, name.as_str())
    };
    render(StatusCode::OK, "Choose an organization", &String::from_iter(choices.iter().map(form)))
}

fn provider_form(request: &Request, label: &str) -> String {
    format!(
        r#"<form method="post" action="{SIGN_IN_PATH}/provider?{}"><p><button>{}</button></p></form>"#,
        escape(&request.query()),
        escape(label),
    )
}

pub fn code(code: &str) -> HttpResponse {
    let advice = "Paste this code where <code>berth login</code> asks for it. If someone else asked you for it, close this page.";
    render(StatusCode::OK, "Signed in", &format!("<p>{advice}</p><pre>{}</pre>", escape(code)))
}

pub fn sign_out(is_signed_in: bool) -> HttpResponse {
    if !is_signed_in {
        return render(
            StatusCode::OK,
            "Signed out",
            "<p>This browser has no session with Berth or its workloads.</p>",
        );
    }
    let form = format!(
        r#"<form method="post" action="{SIGN_OUT_PATH}"><button>Sign out everywhere in this browser</button></form>"#
    );
    render(StatusCode::OK, "Sign out", &form)
}
